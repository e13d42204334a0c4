//! An llc that is older than its sources, in a small project that the real cmake builds.

use crate::support::*;

/// Like LLVM, it has a generator that leaves an equal file alone, and a header for the revision.
const CMAKE_LISTS: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(toy C)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(from ${CMAKE_SOURCE_DIR})
set(to ${CMAKE_BINARY_DIR})
if(CMAKE_GENERATOR STREQUAL Ninja)
  set(included DEPFILE ${to}/Gen.inc.d)
else()
  set(included DEPENDS ${from}/lib/Included.td)
endif()
add_custom_command(OUTPUT Gen.inc DEPENDS lib/Target.td ${included} VERBATIM
  COMMAND sh ${from}/tblgen.sh ${from}/lib ${to}/Gen.inc)
add_custom_command(OUTPUT VCSRevision.h DEPENDS ${from}/../.git/logs/HEAD VERBATIM
  COMMAND sh ${from}/revision.sh ${from})
add_custom_target(generated DEPENDS Gen.inc VCSRevision.h)
add_library(CodeGen STATIC lib/Pass.c)
target_include_directories(CodeGen PRIVATE ${to})
add_dependencies(CodeGen generated)
add_executable(llc llc.c)
add_executable(other other.c)
target_link_libraries(llc CodeGen)
target_link_libraries(other CodeGen)
"#;

const TABLEGEN: &str = r#"
cat "$1/Target.td" "$1/Included.td" | grep -v '^//' >"$2.new"
cmp -s "$2.new" "$2" || cp "$2.new" "$2"
echo "Gen.inc: $1/Included.td" | sed 's/my work/my\\ work/' >"$2.d"
"#;

const STALE: &str = "llvm/test/a.ll";

/// The checkout is `my work`, for the space. Its llc starts the real one.
struct Toy(Project);

impl Toy {
    fn built_by(generator: &str) -> Self {
        let real = LLVM.join("llc");
        let llc = format!(
            "#include <unistd.h>\nint pass(void);\n\
             int main(int n, char **args) {{ pass(); return execv({real:?}, args); }}\n"
        );
        let pass = "#include \"Pass.h\"\n#include \"Gen.inc\"\n#include \"VCSRevision.h\"\n\
                    int pass(void) { return 0; }\n";
        let revision = "echo \"// $(git -C \"$1\" rev-parse HEAD)\" >VCSRevision.h\n";
        let project = Project::new();
        for (name, text) in [
            ("CMakeLists.txt", CMAKE_LISTS),
            ("tblgen.sh", TABLEGEN),
            ("revision.sh", revision),
            ("llc.c", &llc),
            ("other.c", "int main(void) { return 0; }\n"),
            ("lib/Pass.c", pass),
            ("lib/Pass.h", ""),
            ("lib/Unused.h", ""),
            ("lib/Target.td", "extern int target;\n"),
            ("lib/Included.td", ""),
            ("test/a.ll", &stale_test()),
            ("test/b.ll", &stale_test()),
        ] {
            project.write(&format!("my work/llvm/{name}"), text);
        }
        let toy = Toy(project);
        toy.must("git init -qb main; git config user.name a; git config user.email a@b.invalid");
        toy.must("echo out >.gitignore; git add -A; git commit -qm first");
        toy.must(&format!("cmake -S llvm -B out -G '{generator}'"));
        toy.build("llc");
        toy
    }

    fn shell(&self, line: &str) -> Ran {
        self.0.shell(&format!("cd 'my work'; {line}"))
    }

    #[track_caller]
    fn must(&self, line: &str) -> Ran {
        self.shell(line).exits(0)
    }

    fn build(&self, target: &str) {
        self.must(&format!("cmake --build out --target {target}"));
    }

    /// The pause outlasts a tick of the file system's clock.
    fn append(&self, line: &str, file: &str) {
        self.must(&format!("sleep 0.02; echo '{line}' >>llvm/{file}"));
    }

    #[track_caller]
    fn is_trusted(&self) {
        self.shell(&format!("update-llc-checks --check {STALE}"))
            .exits(1)
            .prints("stale");
    }

    #[track_caller]
    fn is_refused_for(&self, file: &str) -> Ran {
        let ran = self.shell("update-llc-checks llvm/test").exits(2);
        assert_eq!(self.0.read(&format!("my work/{STALE}")), stale_test());
        assert_eq!(ran.stderr.matches("older than its sources").count(), 1);
        ran.says(&format!("llvm/{file} has changed"))
    }
}

fn follows_each_kind_of_source(generator: &str, command: &str) {
    let toy = Toy::built_by(generator);
    toy.is_trusted();
    for file in [
        "lib/Pass.c",
        "lib/Pass.h",
        "lib/Target.td",
        "lib/Included.td",
    ] {
        toy.append("extern int more;", file);
        toy.is_refused_for(file).says(command);
        // This builds the library, but does not link llc.
        toy.build("other");
        toy.is_refused_for(file);
        toy.build("llc");
        toy.is_trusted();
    }

    // The generated file stays as it is, so llc stays older than this source.
    toy.append("// a comment", "lib/Target.td");
    toy.is_refused_for("lib/Target.td");
    toy.build("llc");
    toy.must("test llvm/lib/Target.td -nt out/bin/llc");
    toy.is_trusted();

    toy.append("// more", "other.c");
    toy.append("// more", "lib/Unused.h");
    toy.must("git commit -qam second");
    let listing = "find out -printf '%p %T@ %s\\n' | sort";
    let before = toy.must(listing).stdout;
    toy.is_trusted();
    assert_eq!(toy.must(listing).stdout, before);
    // The library now has the new revision, and llc the old one.
    toy.build("other");
    toy.is_trusted();
}

#[test]
fn a_ninja_build_is_outdated_only_by_what_llc_is_made_of() {
    follows_each_kind_of_source("Ninja", "run `ninja -C out llc`");
}

#[test]
fn a_makefile_build_is_outdated_only_by_what_llc_is_made_of() {
    follows_each_kind_of_source("Unix Makefiles", "run `cmake --build out --target llc`");
}

/// A build that is only a `build.ninja`, with a source that is newer than its llc.
fn outdated_project() -> Project {
    let project = Project::with(stale_test());
    project.write(".gitignore", "build\n");
    project.script("build/bin/llc", "exec \"$REAL\" \"$@\"");
    project.write("a: b.cpp", "");
    project.write(
        "build/build.ninja",
        "top = ..\nrule link\n  command = false\nsubninja llc.ninja\n",
    );
    project.write(
        "build/llc.ninja",
        "build bin/llc: link $\n    all\nbuild all: phony all ${top}/a$:$ b.cpp\n",
    );
    project
        .shell("touch -t 200001010000 build/bin/llc")
        .exits(0);
    project.init_git();
    project
}

#[test]
fn no_mode_trusts_an_outdated_llc_unless_the_user_names_it() {
    let project = outdated_project();
    for flags in ["", "--check", "--mend", "--failing", "--against llc"] {
        project.refuses(flags).says("a: b.cpp has changed");
    }
    project.run("--since HEAD").exits(0);
    project.run("--check --llc-binary build/bin/llc .").exits(1);
    project
        .shell("LLC=build/bin/llc update-llc-checks --check .")
        .exits(1);
    project.write(".update-llc-checks.toml", "llc = 'build/bin/llc'\n");
    project.run("--check .").exits(1);
}

#[test]
fn an_outdated_opt_stops_only_the_tests_that_it_would_change() {
    let project = outdated_project();
    for tool in ["opt", "FileCheck"] {
        let real = LLVM.join(tool);
        let body = format!("exec '{}' \"$@\"", real.display());
        project.script(&format!("build/bin/{tool}"), &body);
    }
    project.edit("build/llc.ninja", "bin/llc", "bin/opt bin/FileCheck");
    let run = "; RUN: opt -S < %s | llc -mtriple=riscv64 | FileCheck %s\n";
    project.write("b.ll", format!("{run}{}", adder("inc", 1)));
    project.run("b.ll").exits(0);
    project
        .shell("touch -t 200001010000 build/bin/opt build/bin/FileCheck")
        .exits(0);
    project.run("--mend a.ll b.ll").exits(0);

    project.edit("b.ll", "a0, a0, 1", "a0, a0, 2");
    project.write("a.ll", project.read("b.ll"));
    for flags in ["", "--mend"] {
        let ran = project.refuses(flags).says("opt is older than its sources");
        ran.says("ninja -C build opt");
    }
    project.run("--llc-binary build/bin/llc a.ll").exits(0);
}

#[test]
fn a_hook_warns_of_an_outdated_llc_and_lets_the_commit_through() {
    let project = outdated_project();
    project.run("--install-hook").exits(0);
    project.write("b.ll", stale_test());
    project
        .shell("git add b.ll; git commit -qm more")
        .exits(0)
        .says("warning: no test is checked, because llc is older than its sources");
    project
        .shell("GIT_INDEX_FILE=.git/index update-llc-checks --update-only --quiet b.ll")
        .exits(0)
        .says("ninja -C build llc");
    assert_eq!(project.read("b.ll"), stale_test());
}

#[test]
fn the_merge_driver_uses_an_outdated_llc() {
    let project = outdated_project();
    for (name, constant) in [("base", 1), ("ours", 2), ("theirs", 3)] {
        let mut text = format!("{NOTE}{RUN}\ndefine i32 @f(i32 %x) {{\n");
        let [first, last] = [2, 3].map(|own| if own == constant { 50 * own } else { 1 });
        text += &format!("  %a = add i32 %x, {first}\n  %b = add i32 %a, 1\n");
        text += &format!("  %c = add i32 %b, 1\n  %d = add i32 %c, {last}\n  ret i32 %d\n}}\n");
        project.write(name, text);
        project.run(&format!("--llc-binary llc {name}")).exits(0);
    }
    project.run("--merge-driver base ours theirs a.ll").exits(0);
    assert_has(&project.read("ours"), "addiw a0, a0, 252");
}
