#include <iostream>
#include <limits>
#include <yoke/cache.hpp>

#include "command/calc.hpp"
#include "command/commands.hpp"
#include "command/find.hpp"
#include "command/parsing.hpp"

namespace {

using command::add_command;

void add_devices(CLI::App& app) {
  struct request {
    bool json = false;
    bool self_test = false;
  };
  const auto [devices, wanted] = add_command<request>(
      app, "devices", "List the host and the CUDA and OpenCL devices, or test them", [](const request& given) {
        if (given.self_test) return command::run_self_test(given.json);
        given.json ? command::print_device_json() : command::print_device_tree();
        return 0;
      });
  devices->footer("Example: yoke devices --self-test");
  devices->add_flag("--json", wanted->json, "Print JSON");
  devices->add_flag("--self-test", wanted->self_test,
                    "Compare each device's results with the interpreter's; the status is 1 if any differs");
}

void add_report(CLI::App& app) {
  const auto [report, settings] = add_command<command::report_settings>(
      app, "report", "Test and time every device, and write one file to attach to a bug", command::write_report);
  report->footer("The exit status is 1 if a part failed.\nExample: yoke report -o h100.md");
  report->add_option("-o,--output", settings->file, "The file to write")->capture_default_str();
  report->add_option("--timeout", settings->seconds, "Seconds after which a part counts as hung")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
}

void add_demo(CLI::App& app) {
  const auto [demo, settings] = add_command<command::demo_settings>(
      app, "demo", "Classify Fashion-MNIST by nearest neighbour, beside a plain oneTBB loop", command::run_demo);
  demo->footer("Example: yoke demo --queries 10000");
  demo->add_option("--data", settings->folder,
                   "A folder with MNIST's four IDX files; by default Debian's Fashion-MNIST, or else generated images");
  demo->add_option("--queries", settings->queries, "Classify at most this many test images")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()))
      ->capture_default_str();
}

void add_bench(CLI::App& app) {
  const auto [bench, settings] = add_command<command::bench_settings>(
      app, "bench", "Time seven kernels on each device alone and under each schedule", command::run_bench);
  bench->footer("Example: yoke bench --kernels mandelbrot,nbody --svg bench.svg");
  suite::plan& plan = settings->plan;
  bench->add_option("--kernels", plan.kernels, "A list with commas; by default all")
      ->delimiter(',')
      ->check(CLI::IsMember(suite::kernel_names()));
  bench->add_option("--devices", plan.devices, "Ids with commas; by default all exact devices")->delimiter(',');
  bench->add_option("--size", plan.size, "Multiplies each kernel's work")
      ->check(CLI::Range(1e-6, 16.0))
      ->capture_default_str();
  bench->add_option("--rounds", plan.rounds, "Launches to take the median of")
      ->check(CLI::Range(1, 100000))
      ->capture_default_str();
  bench->add_option("--json", settings->json_file, "Also write the figures to this file");
  bench->add_option("--svg", settings->svg_file, "Also draw them in this file");
}

void add_cache(CLI::App& app) {
  const auto [cache, clears] =
      add_command<bool>(app, "cache", "Show the compiled code and the rates that are kept on disk", [](bool clear) {
        if (clear) yoke::clear_cache();
        command::print_cache();
      });
  cache->footer("Example: yoke cache --clear");
  cache->add_flag("--clear", *clears, "Delete them first");
  cache->add_subcommand("clear", "The same as --clear")->fallthrough()->callback([flag = clears] { *flag = true; });
}

void add_find(CLI::App& app) {
  const auto [find, request] = add_command<command::find_request>(
      app, "find", "Find fragments, such as buttons, in screenshots", command::run_find);
  find->footer(
      "The exit status is 0 if something was found, 1 if nothing was, and 2 for an error.\nExample: yoke find "
      "screen.png --fragment buttons/ --tolerance 8");
  find->add_option("FRAME", request->frames, "Images to search. With - or none, a stream of PPM on standard input");
  find->add_option("-f,--fragment", request->fragments, "Images to look for, or folders of them")->required();
  find->add_option("--tolerance", request->tolerance,
                   "How far each channel may differ; with --best, as a root mean square")
      ->check(CLI::Range(0, 255));
  find->add_flag("--best", request->best, "Report each fragment's place with the least squared difference");
  find->add_option("--threshold", request->threshold, "With --best, the highest score that counts as found")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{INT64_MAX}))
      ->needs("--best");
  find->add_option("--limit", request->limit, "The most matches of one fragment in one frame")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 26))
      ->capture_default_str();
  find->add_flag("--json", request->json, "Print a line of JSON for each frame");
  find->add_option("--annotate", request->annotate,
                   "Write the frame with boxes to this PNG file, or each into this folder");
}

void add_calc(CLI::App& app) {
  const auto [calc, request] = add_command<command::calc_request>(
      app, "calc", "Fill formulas down a table, or recompute a workbook", command::run_calc);
  calc->footer(
      "Example: yoke calc data.csv -f '=FISHER(A1)' -f 'fit=STEYX(C1:C20,B1:B20)' -o out.csv\n"
      "Example: yoke calc book.xlsx --verify");
  calc->add_option("FILE", request->input, "Delimited text, or an .xlsx or .ods workbook")->required();
  calc->add_option("-f,--formula", request->formulas, "=FORMULA or NAME=FORMULA, as it stands in the first data row")
      ->allow_extra_args(false);
  calc->add_option("-o,--output", request->output,
                   "Write the values to this CSV or .xlsx file, and not as CSV to standard output");
  calc->add_option("--sheet", request->sheet, "A workbook's sheet: its name, or its number from 1");
  calc->add_flag("--verify", request->verify,
                 "Compare with the results that the workbook holds; the status is 1 if any differs");
  calc->add_flag("--json", request->json, "Print each formula's values as JSON");
  calc->add_flag("--show-kernel", request->show_kernel, "Print the generated OpenCL C");
  calc->add_flag_callback(
          "--functions", [] { command::print_functions(), throw CLI::RuntimeError(0); }, "List the functions")
      ->trigger_on_parse();
  command::add_hint_options(*calc, request->hints);
}

int run(int argc, char** argv) {
  CLI::App app("Yoke runs one C++ loop on every processor in the machine.", "yoke");
  app.set_version_flag("--version", "yoke " YOKE_VERSION);
  app.footer(
      "YOKE_DEVICES chooses devices: auto, all, host, gpu, cuda, cuda:N, opencl, opencl:N, or a list with commas.\n"
      "YOKE_SCHEDULE shares the work between them: adaptive, even, predicted or farm.\n"
      "YOKE_EXPLAIN=1 prints what each launch did, and YOKE_TRACE=FILE writes a timeline.\n"
      "Example: yoke devices");
  app.require_subcommand(0, 1);
  for (const auto add : {add_devices, add_report, add_demo, add_bench, add_cache, command::add_knn, command::add_mlp,
                         command::add_mine, add_calc, add_find})
    add(app);

  // For `find`, as for grep, 1 means that nothing was found.
  const auto as_failure = [&](int status) { return status != 0 && app.got_subcommand("find") ? 2 : status; };
  try {
    app.parse(argc, argv);
  } catch (const CLI::RuntimeError& outcome) {
    return outcome.get_exit_code();
  } catch (const CLI::ParseError& misuse) {
    return as_failure(app.exit(misuse));
  } catch (const std::exception& failure) {
    std::cerr << "yoke: " << failure.what() << '\n';
    return as_failure(1);
  }
  if (app.get_subcommands().empty()) std::cout << app.help();
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option throws outside the parsing.
int main(int argc, char** argv) {
  const bool is_silent = command::silence_other_ranks();
  const int status = run(argc, argv);
  // mpirun would end rank 0 before that had printed the error.
  return is_silent ? 0 : status;
}
