echo gantry > words
hashcat -m 0 -a 0 -D 1 --potfile-disable "$(printf gantry | md5sum | cut -d' ' -f1)" words | tee output
grep -q '^Status\.*: Cracked' output
