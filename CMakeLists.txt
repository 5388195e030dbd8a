cmake_minimum_required(VERSION 3.20)
project(Weft VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
option(WEFT_LTO "Optimise across rooms at link time; the short paths rely on it" ON)
option(WEFT_WERROR "Treat warnings as errors" OFF)
include(CTest)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Only some compilers do this unasked. Without it, the UCX module would load a second libuct beside a renamed one.
add_link_options(LINKER:--as-needed)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${WEFT_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
    # After a compound literal, gcc 8 forgets that the initialiser around it was designated.
    add_compile_options(-Wno-missing-field-initializers)
endif()

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
if("${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}" MATCHES "-Og")
    # gcc then cannot force inlining through a pointer, and only this option tells headers not to ask for it.
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-inline>)
endif()

# The build tree has the installed tree's shape, and both can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the build tree's search paths with empty entries, which mean the current directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 8)
        set(WEFT_FORTRAN_MODULES ON)
    endif()
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_path(UTHASH_INCLUDE_DIR uthash.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Every room in one archive: each library, module, command and unit test takes the parts that it calls.
file(GLOB core_sources CONFIGURE_DEPENDS
    src/base/*.c src/boot/*.c src/data/*.c topo/machine/*.c topo/map/*.c transports/shm/*.c src/engine/*.c
    coll/*/*.c)
add_library(weft_core STATIC ${core_sources})
target_include_directories(weft_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_include_directories(weft_core SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(weft_core PUBLIC WEFT_VERSION="${PROJECT_VERSION}")
# Unless functions begin a cache line, a change anywhere can cost a short message a tenth of its time.
target_compile_options(weft_core PUBLIC -fno-plt -falign-functions=64)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # gcc would clear and copy structures with string instructions, which can take as long to start as a short call.
    target_compile_options(weft_core PUBLIC $<$<COMPILE_LANGUAGE:C>:-mstringop-strategy=libcall>)
endif()
target_link_libraries(weft_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
# Mapping is plain loops over millions of cells, which -O2 leaves scalar.
file(GLOB map_sources topo/map/*.c)
set_source_files_properties(${map_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
if(WEFT_LTO)
    # Fat objects let everything but the MPI library itself link without the optimiser. clang 14 makes none.
    set_target_properties(weft_core PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    target_compile_options(weft_core PRIVATE $<$<C_COMPILER_ID:GNU>:-ffat-lto-objects>)
    target_link_options(weft_core INTERFACE $<$<C_COMPILER_ID:Clang>:-flto=thin>)
endif()

# weft_module(NAME SOURCES... LIBRARIES...): code that needs an outside library, loaded only when chosen.
function(weft_module name)
    cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LIBRARIES")
    add_library(${name} MODULE ${module_SOURCES})
    target_link_libraries(${name} PRIVATE weft_core ${module_LIBRARIES})
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
    # Valgrind takes the loader's handling of $ORIGIN in dlopen for a fault, and modules need nothing of Weft's.
    set_target_properties(${name} PROPERTIES PREFIX "" INSTALL_RPATH ""
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
    install(TARGETS ${name} DESTINATION lib/weft)
endfunction()

# weft_link(FOLDER LINK ORIGINAL): a second name for a file of that folder, in the build tree and the installed one.
function(weft_link folder link original)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    file(CREATE_LINK ${original} ${PROJECT_BINARY_DIR}/${folder}/${link} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${folder}/${link} DESTINATION ${folder})
endfunction()

file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt topo/*/CMakeLists.txt transports/*/CMakeLists.txt
    benchmarks/CMakeLists.txt)
foreach(part ${parts})
    get_filename_component(directory ${part} DIRECTORY)
    add_subdirectory(${directory})
endforeach()
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
