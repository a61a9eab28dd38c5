//! The options that make the device stand in for another.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use anyhow::{Context, Error, Result};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use gantry_frontend::Options;
use gantry_runtime::device::{DeviceProfile, SHIPPED};
use gantry_runtime::settings::{DEVICE_TYPES, settings};

#[derive(Args)]
pub struct DeviceOptions {
    /// The type that the device claims to have
    #[arg(long, value_name = "TYPE")]
    #[arg(value_parser = PossibleValuesParser::new(DEVICE_TYPES.map(|(name, _)| name)))]
    device_type: Option<String>,
    /// The vendor that it claims
    #[arg(long, value_name = "TEXT")]
    device_vendor: Option<String>,
    /// The name that it claims
    #[arg(long, value_name = "TEXT")]
    device_name: Option<String>,
    /// The limits that it keeps to: gpu, minimum, or a file such as the output of clinfo
    #[arg(long, value_name = "PROFILE", value_hint = ValueHint::FilePath)]
    device_profile: Option<PathBuf>,
    /// Options that follow the program's own in every build
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    build_options: Option<String>,
}

impl DeviceOptions {
    /// The driver would go on after a mistake in these, so it is refused here.
    pub fn variables(&self) -> Result<impl Iterator<Item = (&'static str, OsString)>> {
        let options = self.build_options.as_ref().unwrap_or(&settings().build_options);
        Options::parse(options).context("the extra build options are wrong")?;
        let profile = self.device_profile.as_ref().or(settings().device_profile.as_ref());
        let find = |name: &PathBuf| -> Result<OsString> {
            DeviceProfile::load(name).map_err(Error::msg)?;
            let is_shipped = SHIPPED.iter().any(|(shipped, _)| name.as_os_str() == *shipped);
            // The program may change its folder.
            Ok(if is_shipped { name.into() } else { path::absolute(name)?.into() })
        };
        let texts = [
            ("GANTRY_DEVICE_TYPE", &self.device_type),
            ("GANTRY_DEVICE_VENDOR", &self.device_vendor),
            ("GANTRY_DEVICE_NAME", &self.device_name),
            ("GANTRY_BUILD_OPTIONS", &self.build_options),
        ];
        let texts =
            texts.into_iter().filter_map(|(name, text)| Some((name, text.as_ref()?.into())));
        Ok(texts.chain(profile.map(find).transpose()?.map(|it| ("GANTRY_DEVICE_PROFILE", it))))
    }
}
