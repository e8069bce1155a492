# Loaded into each Ruby process of a project. It requires no gem, and hooks each tool as its classes are defined.
module CiPreload
  NAME = Module.instance_method(:name)

  # The store has few patch releases, and Bundler refuses any but the one that a Gemfile names.
  module AnyRuby
    def validate_ruby!; end
  end

  # `bundle exec` has Ruby read the Gemfile before it loads anything else, and so before any hook is in place.
  module HooksFirst
    def self.prepended(helpers)
      helpers.singleton_class.prepend(self) unless helpers.singleton_class?
    end

    def set_bundle_environment
      super
      ENV.delete("BUNDLER_SETUP")
      ENV["RUBYOPT"] = ENV["RUBYOPT"].split.partition { |option| !option.end_with?("bundler/setup") }.join(" ")
    end
  end

  hooks = { "Bundler::Definition" => AnyRuby, "Bundler::SharedHelpers" => HooksFirst }
  # A runner that a test starts on its own fixtures is not the project's.
  unless ENV["CI_TEST_RUNNER"] || ENV["CI_CALL_FILE"]
    %w[results minitest test_unit rspec].each { |name| require_relative name }
    hooks.update(CiMinitest::HOOKS, CiTestUnit::HOOKS, CiRspec::HOOKS)
  end
  Bundler::Definition.prepend(AnyRuby) if $LOADED_FEATURES.any? { |file| file.end_with?("/bundler/definition.rb") }

  TracePoint.new(:end) do |point|
    hook = hooks.delete(NAME.bind_call(point.self))
    point.self.prepend(hook) if hook
  end.enable
end
