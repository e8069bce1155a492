# Puts the gems of WORK/orders.json in the folder of gems, and says where in WORK/unpacked.json. None of them runs.
require "bundler"
require "fileutils"
require "json"
require "rubygems/package"
require "rubygems/remote_fetcher"

WORK = ARGV.shift
AT_ONCE = 6
ENV["BUNDLE_IGNORE_CONFIG"] = "1"

def download(gem, remotes = gem["remotes"])
  raise "the Gemfile names no source for it" if remotes.empty?

  address = "#{Bundler.settings.mirror_for(remotes.first)}gems/#{gem["full_name"]}.gem"
  archive = "#{Gem.dir}/cache/#{gem["full_name"]}.gem"
  File.binwrite(archive, Gem::RemoteFetcher.new.fetch_path(address))
  archive
rescue Gem::RemoteFetcher::FetchError
  remotes.one? ? raise : download(gem, remotes.drop(1))
end

def unpack(gem)
  if gem["is_shipped"] && gem["archive"].empty?
    shipped = Gem::Specification.find_all_by_name(gem["name"]).find { |held| held.full_name == gem["full_name"] }
    return shipped if shipped
  end
  folder, file = "#{Gem.dir}/gems/#{gem["full_name"]}", "#{Gem.dir}/specifications/#{gem["full_name"]}.gemspec"
  FileUtils.rm_rf(folder)
  if gem["root"].empty?
    is_cached = gem["archive"].end_with?("/#{gem["full_name"]}.gem")
    package = Gem::Package.new(is_cached ? gem["archive"] : download(gem))
    raise "its archive holds #{package.spec.full_name}" unless package.spec.full_name == gem["full_name"]

    package.extract_files(folder)
    File.write(file, package.spec.to_ruby)
  else
    FileUtils.cp_r(gem["root"], folder)
    FileUtils.cp("#{WORK}/#{gem["name"]}.gemspec", file)
  end
  Gem::Specification.load(file)
end

def answer_for(gem)
  specification = unpack(gem)
  root = specification.full_gem_path
  commands = specification.executables.map { |name| File.join(root, specification.bindir, name) }
  needs_build = specification.extensions.any? && root.start_with?("#{Gem.dir}/")
  { root: root, load_paths: specification.full_require_paths, commands: commands, needs_build: needs_build }
rescue StandardError => error
  { problem: error.message.scrub }
end

FileUtils.mkdir_p(%w[cache gems specifications].map { |name| "#{Gem.dir}/#{name}" })
waiting = JSON.parse(File.read("#{WORK}/orders.json"))
answers = {}
threads = Array.new(AT_ONCE) do
  Thread.new do
    while (gem = waiting.shift)
      answers[gem["name"]] = answer_for(gem)
    end
  end
end
threads.each(&:join)
File.write("#{WORK}/unpacked.json", JSON.generate(answers))
