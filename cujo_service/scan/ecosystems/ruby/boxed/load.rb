# Requires one gem as a Gemfile would, and loads its plug-ins: load.rb NAME ROOT STEM SECONDS.
name, root, stem, seconds = ARGV.slice!(0..)
load_paths = File.readlines("#{stem}.paths", chomp: true)
$LOAD_PATH.unshift(*load_paths)

own_folders = load_paths.select { |folder| "#{folder}/".start_with?("#{root}/") }
named = File.exist?("#{stem}.requires") ? File.readlines("#{stem}.requires", chomp: true) : []
# RubyGems and Minitest find plug-ins by these names, and Bundler has a `plugins.rb` at the gem's root.
found = own_folders.flat_map { |folder| Dir.glob("{*,minitest/*_plugin}.rb", base: folder).map { |file| "#{folder}/#{file}" } }
features = [*named, name, name.tr("-", "/"), *found, *Dir.glob("plugins.rb", base: root).map { |file| "#{root}/#{file}" }]

File.write("#{stem}.tried", "") if File.directory?(root)
features.each do |feature|
  require feature
rescue Exception => error # an exit, too
  warn "#{error.class}: #{error.message}" unless error.is_a?(LoadError) && error.path == feature
end

deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + seconds.to_f
(Thread.list - [Thread.current]).each do |thread|
  next if thread.name&.start_with?("Timeout") # that library's own, which never ends

  thread.join([deadline - Process.clock_gettime(Process::CLOCK_MONOTONIC), 0].max)
rescue Exception
  next
end
