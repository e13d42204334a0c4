mod config;
mod diagnostic;
mod limits;
mod lit;
mod pattern;
mod scrubber;
mod testfile;
