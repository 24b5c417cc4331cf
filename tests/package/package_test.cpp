// Yoke as a user gets it: installed, and compiled with each supported compiler.

#include <fmt/format.h>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

class installed : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    // One from elsewhere may have an older standard library than Yoke was built with.
    if (!exists(std::filesystem::path(COMPILER).replace_filename(GetParam())))
      GTEST_SKIP() << GetParam() << " is not beside " COMPILER;
    succeeds(fmt::format("{} --install {} --prefix {}", cmake, quoted(BUILD_FOLDER), prefix));
  }

  static std::string succeeds(const std::string& command) {
    const command_result result = run_command(command);
    EXPECT_EQ(result.status, 0) << command << '\n' << result.output;
    return result.output;
  }

  [[nodiscard]] command_result check_syntax(const std::string& file) const {
    return run_command(fmt::format("{} -std=c++20 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I{}/include {}",
                                   GetParam(), prefix, file));
  }

  /// What the compiler says about a kernel with this body.
  [[nodiscard]] std::string complaint_about(std::string_view body) const {
    folder.write("kernel.cpp",
                 fmt::format("#include <algorithm>\n#include <cmath>\n#include <yoke/yoke.hpp>\n"
                             "void f(yoke::view<float> x, yoke::view<const float> in, std::vector<float>& v) {{\n"
                             "  v.clear();\n"
                             "  yoke::parallel_for(9, [&](auto i) {{ x[i] = in[i]; {} }});\n}}\n",
                             body));
    return check_syntax(quoted(folder.path / "kernel.cpp")).output;
  }

  const scratch_folder folder;
  const std::string cmake = quoted(CMAKE_COMMAND);
  const std::string prefix = quoted(folder.path / "a prefix");
};

INSTANTIATE_TEST_SUITE_P(with, installed, ::testing::Values("g++", "clang++"),
                         [](const auto& test) { return test.index == 0 ? "gcc" : "clang"; });

TEST_P(installed, find_package_builds_the_examples) {
  const std::string out = quoted(folder.path / "out");
  succeeds(fmt::format("{} -S {} -B {} -G {} -DCMAKE_PREFIX_PATH={} -DCMAKE_CXX_COMPILER={}", cmake,
                       quoted(SOURCE_FOLDER "/examples"), out, quoted(CMAKE_GENERATOR), prefix, GetParam()));
  succeeds(fmt::format("{} --build {}", cmake, out));
  EXPECT_EQ(succeeds(out + "/dice"), "mean 7.0\nlikeliest 7\n");
  EXPECT_EQ(succeeds(out + "/breadth_first"), "furthest 134, mean 72.6391\n");
  EXPECT_EQ(succeeds(out + "/tiled_product"), "trace 393199\n");
  EXPECT_EQ(succeeds(out + "/heat"), "0 5 10 15 20 25 30 35 40 45 50 55 60 65 70 75 80 85 90 95 100 \n");
  EXPECT_THAT(succeeds(out + "/mandelbrot"), AllOf(HasSubstr(std::string(55, '#')), HasSubstr("host: 2418 items")));
  succeeds(fmt::format("{}/path_tracer {} 1", out, quoted(folder.path / "picture.ppm")));
  EXPECT_EQ(std::filesystem::file_size(folder.path / "picture.ppm"), 15 + 240 * 400 * 3);
  // With nothing in the cache, it has to find its probe.
  EXPECT_THAT(succeeds("YOKE_CACHE_MB=0 " + prefix + "/bin/yoke devices"),
              AllOf(HasSubstr("opencl:1"), Not(HasSubstr("inexact"))));
}

TEST_P(installed, the_manuals_examples_compile_without_a_warning) {
  const command_result result = check_syntax(quoted(MANUAL_EXAMPLES));
  EXPECT_EQ(result.status, 0) << result.output;
}

// A compiler reports each kind of mistake once, so they are in files of their own.
TEST_P(installed, the_first_error_of_a_common_mistake_says_what_to_write) {
  EXPECT_EQ(complaint_about("using std::max, std::sqrt; x[i] = max(sqrt(v.empty() ? in[i] : 1.0f), 0.0f);"), "");
  for (const auto& [body, remedy] : {std::pair{"if (x[i] > 0) x[i] = 0;", "use yoke::if_"},
                                     {"x[i] = x[i] > 0 ? x[i] : 0.0f;", "yoke::select"},
                                     {"x[i] = std::sqrt(x[i]);", "use yoke::sqrt"},
                                     {"x[i] = std::max(x[i], 0.0f);", "yoke::max"},
                                     {"x[i] = std::max(x[i], in[i]);", "yoke::max"},
                                     {"v[i] = x[i];", "index a yoke::view"},
                                     {"float total = 0; total += x[i];", "declare it as yoke::f32"},
                                     {"return x[i];", "must not return a value"}}) {
    const std::string said = complaint_about(body);
    const std::size_t first = std::min(said.find("error:"), said.size());
    EXPECT_THAT(said.substr(first, said.find('\n', first) - first), HasSubstr(remedy)) << body;
  }
  EXPECT_THAT(complaint_about("in[i] = 1;"), HasSubstr("const"));
}

TEST_P(installed, the_first_error_about_a_struct_says_what_is_wrong_with_it) {
  for (const auto& [code, remedy] :
       {std::pair{"struct s { double a; int b; char in_padding; }; YOKE_STRUCT(s, a, b);", "leaves out a member"},
        {"struct s { int a, b; }; YOKE_STRUCT(s, b, a);", "order of their declaration"},
        {"struct s { int* a; }; YOKE_STRUCT(s, a);", "a member that kernels cannot hold"},
        {"struct s { int a; }; yoke::var<s> v;", "list a struct"}}) {
    folder.write("struct.cpp", fmt::format("#include <yoke/structs.hpp>\n{}\n", code));
    const std::string said = check_syntax(quoted(folder.path / "struct.cpp")).output;
    const std::size_t first = std::min(said.find("error:"), said.size());
    EXPECT_THAT(said.substr(first, said.find('\n', first) - first), HasSubstr(remedy)) << code;
  }
}

TEST(library, it_exports_only_the_public_api_under_a_version) {
  const std::string symbols = run_command("nm -DC --defined-only " + quoted(BUILD_FOLDER "/lib/libyoke.so.0")).output;
  EXPECT_THAT(symbols, HasSubstr("yoke::host_threads()@@YOKE_0.2"));
  for (const char* inner :
       {"yoke::ir::", "yoke::runtime::", "yoke::devices::", "yoke::scheduler::", "llvm::", "fmt::", "tbb::"})
    EXPECT_THAT(symbols, Not(HasSubstr(inner)));
  EXPECT_THAT(symbols, Not(HasSubstr(">("))) << "Compilers differ in how they mangle a template's constraints.";
  EXPECT_THAT(run_command("ldd " + quoted(BUILD_FOLDER "/bin/yoke")).output,
              AllOf(HasSubstr("libyoke"), Not(HasSubstr("libmpi"))));
}

TEST(debian_package, it_depends_on_its_libraries_and_serves_pkg_config) {
  if (run_command("dpkg-query --search " + quoted(std::filesystem::canonical(COMPILER))).status != 0)
    GTEST_SKIP() << "this build is not from Debian's packages";
  const scratch_folder folder;
  const command_result packed = run_command(fmt::format(
      "cd {} && cpack --config {} && dpkg-deb --extract yoke_*.deb root && dpkg-deb --field yoke_*.deb Depends",
      quoted(folder.path), quoted(BUILD_FOLDER "/CPackConfig.cmake")));
  ASSERT_EQ(packed.status, 0) << packed.output;
  EXPECT_THAT(packed.output.substr(packed.output.rfind("generated")),
              AllOf(HasSubstr("libllvm"), HasSubstr("libtbb12"), HasSubstr("libopencl1"), Not(HasSubstr("mpi"))));
  EXPECT_EQ(
      run_command(
          fmt::format("cd {} && export PKG_CONFIG_PATH=$(dirname $(find root -name yoke.pc)) && "
                      "g++ -std=c++20 root/usr/share/doc/yoke/examples/dice.cpp $(pkg-config --cflags --libs yoke) && "
                      "LD_LIBRARY_PATH=$(pkg-config --variable=libdir yoke) ./a.out",
                      quoted(folder.path)))
          .output,
      "mean 7.0\nlikeliest 7\n");
}

TEST(headers, they_include_none_of_yokes_dependencies) {
  // A new libstdc++ includes oneTBB by itself, if it can.
  const command_result included =
      run_command(fmt::format("cd {} && {} -std=c++20 -D_GLIBCXX_USE_TBB_PAR_BACKEND=0 -M "
                              "-Ikernels/include -Idevices/include -Iruntime/include examples/heat.cpp",
                              quoted(SOURCE_FOLDER), quoted(COMPILER)));
  ASSERT_THAT(included.output, HasSubstr("yoke/parallel_for.hpp"));
  for (const char* library : {"llvm", "/CL/", "hwloc", "tbb/", "fmt/"})
    EXPECT_THAT(included.output, Not(HasSubstr(library)));
}

TEST(folders, the_check_names_each_kind_of_disorder) {
  const scratch_folder tree;
  const auto check = [&] {
    return run_command(quoted(SOURCE_FOLDER "/scripts/check-folders") + " " + quoted(tree.path));
  };
  tree.write("runtime/api/fine.cpp", "#include \"data/placer.hpp\"\n");
  tree.write("devices/opencl/fine.cpp", "#include \"accelerator/driver.hpp\"\n");
  EXPECT_EQ(check().status, 0) << check().output;
  tree.write("runtime/loose.cpp", "");
  tree.write("runtime/unknown/any.cpp", "");
  tree.write("runtime/data/upwards.cpp", "#include \"execution/round.hpp\"\n");
  tree.write("runtime/api/partial.cpp", "bool b = id == \"opencl\";\n");
  tree.write("devices/host/circular.hpp", "#include \"registry.hpp\"\n");
  const command_result found = check();
  EXPECT_EQ(found.status, 1);
  for (const char* name : {"loose.cpp", "unknown/", "upwards.cpp", "partial.cpp", "circular.hpp"})
    EXPECT_THAT(found.output, HasSubstr(name));
}

}  // namespace
}  // namespace yoke::testing
