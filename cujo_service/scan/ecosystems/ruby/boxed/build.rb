# Builds the extensions of one unpacked gem, as installing it does.
require "rubygems/ext"

specification = Gem::Specification.load("#{Gem.dir}/specifications/#{ARGV.shift}.gemspec")
begin
  Gem::Ext::Builder.new(specification).build_extensions
rescue Gem::Ext::BuildError => error
  # Its last lines only say where the log is.
  abort error.message.partition("Gem files will remain").first.strip
end
