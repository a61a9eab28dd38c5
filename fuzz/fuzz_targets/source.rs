#![cfg_attr(feature = "libfuzzer", no_main)]

gantry_fuzz::target!(gantry_fuzz::source);
