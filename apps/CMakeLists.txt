# Applications see only the public API.
find_package(CLI11 REQUIRED CONFIG)
find_package(CURL REQUIRED)
find_package(pugixml REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
pkg_check_modules(image_codecs REQUIRED IMPORTED_TARGET libexif libjpeg libpng libturbojpeg)
pkg_check_modules(stb IMPORTED_TARGET stb)
pkg_check_modules(unicode REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(spreadsheet_parts REQUIRED IMPORTED_TARGET expat icu-i18n icu-uc libzip)

# A library yoke_FOLDER, of those sources in that folder.
function(yoke_app_library folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_library(yoke_${folder} STATIC ${ARGN})
  target_include_directories(yoke_${folder} PUBLIC .)
  target_link_libraries(yoke_${folder} PRIVATE fmt::fmt)
  set_target_properties(yoke_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # The host's own arithmetic takes part in results too.
  target_compile_options(yoke_${folder} PRIVATE -ffp-contract=off)
endfunction()

yoke_app_library(files decoding.cpp input.cpp mapping.cpp output.cpp)
target_link_libraries(yoke_files PRIVATE PkgConfig::unicode ZLIB::ZLIB)

yoke_app_library(plot curves.cpp svg.cpp)
target_link_libraries(yoke_plot PUBLIC pugixml::pugixml PRIVATE nlohmann_json::nlohmann_json)

yoke_app_library(tabular arff.cpp columns.cpp converter.cpp dataset.cpp dates.cpp delimited.cpp excerpt.cpp
  field_output.cpp grid.cpp idx.cpp notation_evidence.cpp numbers.cpp records.cpp row_ids.cpp sample.cpp sheet.cpp
  source.cpp splits.cpp top_rows.cpp values.cpp words.cpp)
target_link_libraries(yoke_tabular PUBLIC yoke_files PRIVATE PkgConfig::unicode)

yoke_app_library(nearest idx.cpp nearest.cpp plain_loop.cpp)
target_link_libraries(yoke_nearest PUBLIC yoke::yoke PRIVATE yoke_tabular TBB::tbb)

yoke_app_library(suite chart.cpp harness.cpp kernels.cpp problems.cpp race.cpp results.cpp)
target_link_libraries(yoke_suite PUBLIC yoke::yoke PRIVATE yoke_plot nlohmann_json::nlohmann_json)

yoke_app_library(self_test checks.cpp self_test.cpp)
target_link_libraries(yoke_self_test PUBLIC yoke::yoke)

yoke_app_library(knn by_products.cpp drop3.cpp feature_scorer.cpp genetic.cpp instance_scorer.cpp neighbours.cpp
  points.cpp presets.cpp rule.cpp study.cpp ties.cpp)
target_link_libraries(yoke_knn PUBLIC yoke::yoke yoke_tabular)

yoke_app_library(mlp descent.cpp model.cpp model_file.cpp network.cpp prediction.cpp product.cpp training.cpp)
target_link_libraries(yoke_mlp PUBLIC yoke::yoke yoke_tabular PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

yoke_app_library(find best_finder.cpp edges.cpp finder.cpp fragment.cpp image.cpp orientation.cpp outlines.cpp png.cpp
  ppm.cpp)
target_link_libraries(yoke_find PUBLIC yoke::yoke PRIVATE yoke_files PkgConfig::image_codecs)
# It reads BMP, and conda-forge does not have it.
if(stb_FOUND)
  target_link_libraries(yoke_find PRIVATE PkgConfig::stb)
  target_compile_definitions(yoke_find PUBLIC YOKE_READS_BMP)
endif()

yoke_app_library(mine http.cpp miner.cpp nonces.cpp overlaps.cpp plot_file.cpp plotter.cpp round.cpp scan.cpp
  server.cpp shabal.cpp verify.cpp)
target_link_libraries(yoke_mine PUBLIC yoke::yoke PRIVATE CURL::libcurl nlohmann_json::nlohmann_json)

yoke_app_library(calc address.cpp anchors.cpp book.cpp call.cpp caret.cpp cell.cpp compare.cpp criteria.cpp
  csv_input.cpp formats.cpp iso_dates.cpp long_ids.cpp refusals.cpp shown.cpp typed_formats.cpp
  csv_output.cpp evaluate.cpp folds.cpp functions.cpp
  operands.cpp order.cpp parser.cpp ranges.cpp text_tables.cpp texts.cpp
  tracer.cpp value.cpp workbook.cpp)
target_sources(yoke_calc PRIVATE calc/areas.cpp calc/collation.cpp calc/fitting.cpp calc/references.cpp
  calc/scanner.cpp calc/text_classes.cpp)
foreach(part indexer keys lookup match_tree ranked_numbers sorted_cells)
  target_sources(yoke_calc PRIVATE calc/search/${part}.cpp)
endforeach()
foreach(family annuities bonds calendar cash_flows continuous databases dates day_count depreciation discrete integers logic lookups
    maths normal pairs probability random ranks roots rounding securities shapes significance spelling statistics units workdays)
  target_sources(yoke_calc PRIVATE calc/functions/${family}.cpp)
endforeach()
foreach(part archive ods_input ods_styles xlsx_input xlsx_output xlsx_parts xlsx_sheets)
  target_sources(yoke_calc PRIVATE calc/workbooks/${part}.cpp)
endforeach()
target_link_libraries(yoke_calc PUBLIC yoke::yoke yoke_tabular PRIVATE PkgConfig::spreadsheet_parts pugixml::pugixml)

set(sources bench.cpp cache.cpp calc.cpp demo.cpp devices.cpp find.cpp knn.cpp knn_options.cpp main.cpp mine.cpp
  mine_options.cpp mlp.cpp mlp_options.cpp progress_line.cpp table_input.cpp table_options.cpp
  table_output.cpp output_names.cpp report.cpp self_test.cpp under_mpi.cpp)
list(TRANSFORM sources PREPEND command/)
add_executable(yoke_command ${sources})
target_link_libraries(yoke_command PRIVATE yoke_calc yoke_find yoke_knn yoke_mine yoke_mlp yoke_nearest yoke_plot yoke_self_test yoke_suite
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(yoke_command PRIVATE YOKE_VERSION="${PROJECT_VERSION}"
  YOKE_COMPILER="${CMAKE_CXX_COMPILER_ID}" YOKE_COMPILER_VERSION="${CMAKE_CXX_COMPILER_VERSION}"
  MPI_LIBRARY="libyoke_mpi.so.${PROJECT_VERSION_MAJOR}")
if(TARGET yoke_mpi)
  add_dependencies(yoke_command yoke_mpi)
endif()
# It only parses and prints, and most of its build goes to optimising CLI11.
target_compile_options(yoke_command PRIVATE $<$<CONFIG:Release>:-O1>)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(yoke_command PROPERTIES OUTPUT_NAME yoke INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS yoke_command COMPONENT main)
