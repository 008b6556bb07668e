# frozen_string_literal: true

# Ruby loads this as it starts. It writes each result of RSpec or Minitest for git artel.
module ArtelHook
  INSIDE_A_RUNNER = 'ARTEL_INSIDE_A_RUNNER'
  STARTED = { argv: [], cwd: Dir.pwd, env: {} }.freeze
  PATH = File.join(__dir__.to_s, '..', "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.events")

  # Loading the json library here could clash with the version that Bundler is about to choose.
  def self.json(value)
    case value
    when Hash then "{#{value.map { |key, item| "#{json(key)}:#{json(item)}" }.join(',')}}"
    when Array then "[#{value.map { |item| json(item) }.join(',')}]"
    else "\"#{value.to_s.scrub.gsub(/["\\[:cntrl:]]/) { |char| format('\\u%04x', char.ord) }}\""
    end
  end

  def self.emit(runner, event)
    unless @file
      ENV[INSIDE_A_RUNNER] = '1'
      @file = File.open(PATH, 'a').tap { |file| file.sync = true }
      @file.write("#{json(STARTED.merge(runner: runner))}\n")
    end
    @file.write("#{json(event)}\n")
  end

  # Prepended to RSpec::Core::Reporter.
  module RSpecListener
    def example_started(example)
      ArtelHook.emit('rspec', began: (@artel_name = example.full_description))
      super
    end

    { example_passed: 'passed', example_failed: 'failed', example_pending: 'skipped' }.each do |name, status|
      define_method(name) do |example|
        ArtelHook.emit('rspec', test: @artel_name, status: status)
        super(example)
      end
    end

    def notify_non_example_exception(exception, context)
      ArtelHook.emit('rspec', unloadable: context[/\S+\.rb/] || 'a test file')
      super
    end
  end

  # Prepended to Minitest::CompositeReporter.
  module MinitestListener
    def prerecord(test_class, name)
      ArtelHook.emit('minitest', began: "#{test_class.name}##{name}")
      super
    end

    def record(result)
      status = result.passed? ? 'passed' : 'failed'
      ArtelHook.emit('minitest', test: "#{result.klass}##{result.name}", status: result.skipped? ? 'skipped' : status)
      super
    end
  end

  LISTENERS = { 'RSpec::Core::Reporter' => RSpecListener, 'Minitest::CompositeReporter' => MinitestListener }.freeze
  NAME = Module.instance_method(:name)

  unless ENV[INSIDE_A_RUNNER]
    TracePoint.new(:end) do |point|
      listener = LISTENERS[NAME.bind(point.self).call]
      point.self.prepend(listener) if listener
    end.enable
    at_exit do
      has_crashed = $! && !$!.is_a?(SystemExit) && !@file && defined?(::Minitest)
      emit('minitest', unloadable: 'a test file') if has_crashed
    end
  end
end
