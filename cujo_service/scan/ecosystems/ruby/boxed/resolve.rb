# Has Bundler resolve a Gemfile, and writes the gems to WORK/bundle.json, as bundle.py reads them. It installs none.
require "bundler"
require_relative "rows"

# Bundler installs a plug-in apart from the bundle, and runs it all the same.
module PluginsAsGems
  def plugin(name, *arguments)
    gem(name, *arguments) unless dependencies.any? { |dependency| dependency.name == name }
  end
  ruby2_keywords :plugin
end
Bundler::Dsl.prepend(PluginsAsGems)

# In the order of the project's install: with no source if Ruby's own gems will do, and else keeping to those.
def resolved(attempts = %i[local preferring remote])
  definition = Bundler::Definition.build(Bundler.default_gemfile, Bundler.default_lockfile, nil)
  definition.prefer_local! if attempts.first == :preferring && !Bundler.default_lockfile.exist?
  attempts.first == :local ? definition.resolve_with_cache! : definition.resolve_remotely!
  [definition, definition.resolve.to_a]
rescue StandardError
  attempts.one? ? raise : resolved(attempts.drop(1))
end

# A lock file has a row for each platform. The one that is built for the box's comes before the plain one.
def best_build(builds)
  native = builds.select { |build| build.platform.to_s != "ruby" && Gem::Platform.local === build.platform }
  native.find { |build| !build.platform.to_s.include?("musl") } || builds.find { |build| build.platform.to_s == "ruby" }
end

def origin_of(gem, work)
  source = gem.source
  if source.is_a?(Bundler::Source::Path) # git's and a gemspec's are kinds of it
    source.remote!
    specification = source.specs.search(gem.name).last
    File.write("#{work}/#{gem.name}.gemspec", specification.to_ruby)
    is_git = source.is_a?(Bundler::Source::Git)
    { root: specification.full_gem_path, is_path: !is_git, remotes: is_git ? [public_form(source.uri), source.revision] : [] }
  else
    remotes = source.respond_to?(:remotes) ? source.remotes.map { |remote| public_form(remote) } : []
    is_shipped = Gem::Specification.find_all_by_name(gem.name).any? { |held| held.full_name == gem.full_name }
    { remotes: remotes, is_shipped: is_shipped, is_from_default: !is_shipped && remotes == Gem.default_sources }
  end
end

def public_form(address)
  address.to_s.sub(%r{//[^/]*@}, "//")
end

def names_for_box(declared, gems)
  reached = declared.select { |dependency| dependency.current_platform? }.map(&:name)
  reached.each { |name| reached.concat((gems[name]&.dependencies || []).map(&:name) - reached) }
end

work = ARGV.shift
require "bundler/vendored_fileutils"
Bundler::FileUtils.mkdir_p(work)
begin
  definition, builds = resolved
  by_name = builds.reject { |build| build.name == "bundler" || build.name.end_with?("\0") }.group_by(&:name)
  gems = by_name.transform_values { |alike| best_build(alike) || alike.first }
  for_box = names_for_box(definition.dependencies, gems)
  rows = gems.map do |name, gem|
    needs = gem.dependencies.select(&:runtime?).map(&:name)
    is_for_box = for_box.include?(name) && !best_build(by_name[name]).nil?
    other_builds = by_name[name].map(&:full_name).uniq - [gem.full_name]
    { name: name, version: gem.version, platform: gem.platform, needs: needs, is_for_box: is_for_box,
      other_builds: other_builds, **origin_of(gem, work) }
  end
rescue Bundler::BundlerError => error
  abort error.message
end
if ENV["CI_NEEDS_COOLDOWN"] && !Bundler::Settings::NUMBER_KEYS.include?("cooldown")
  abort "This Bundler cannot leave out recent releases." if rows.count { |row| !row[:is_shipped] } > 1
end
definition.dependencies.each { |gem| File.write("#{work}/#{gem.name}.requires", Array(gem.autorequire).grep(String).join("\n")) }
answer = { gemfiles: definition.gemfiles, gems: rows, declared: definition.dependencies.map(&:name) }
File.write("#{work}/bundle.json", CiRows.encode(answer))
