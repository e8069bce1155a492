"""Ruby: projects that Bundler installs, and their gems."""
