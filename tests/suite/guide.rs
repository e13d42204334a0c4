//! The manual: the guide's commands print what it shows, and the pages hang together.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use regex::regex;

use crate::support::*;

const TESTS: &str = "llvm/test/CodeGen/AArch64";
const MOST_WORDS: usize = 12_000;

fn copy_test(project: &Project, name: &str) {
    let text = testdata(&format!("guide/{name}"));
    project.write(&format!("{TESTS}/{name}"), text);
}

/// A checkout with a build and one hand-written test.
fn checkout() -> Project {
    let project = Project::new();
    fs::remove_file(project.path("lit.cfg")).unwrap();
    project.write("llvm/test/lit.cfg", testdata("lit.cfg"));
    project.write("llvm/lib/Target/AArch64/Pairs.cpp", "");
    project.write(".gitignore", "build\n");
    copy_test(&project, "frame.ll");
    fs::create_dir_all(project.path("build/bin")).unwrap();
    for tool in ["llc", "FileCheck"] {
        symlink(LLVM.join(tool), project.path("build/bin").join(tool)).unwrap();
    }
    symlink(LLVM.join("lit"), project.path("build/bin/llvm-lit")).unwrap();
    project.init_git();
    project
}

/// Does what the guide leaves to the reader, or to others, before a section.
fn prepare(project: &Project, heading: &str) {
    match heading {
        "Write a test" => copy_test(project, "area.ll"),
        "Mend" => {
            project.write("llvm/lib/Target/AArch64/Pairs.cpp", "// No pairs.\n");
            fs::remove_file(project.path("build/bin/llc")).unwrap();
            let rebuilt = "exec \"$REAL\" -aarch64-enable-ldst-opt=0 \"$@\"";
            project.script("build/bin/llc", rebuilt);
        }
        "Rebase" => land_on_main(project),
        "Upgrade" => copy_test(project, "old.ll"),
        _ => {}
    }
}

/// The first commit lands, and a colleague with the old llc edits the code of its test.
fn land_on_main(project: &Project) {
    let test = format!("{TESTS}/area.ll");
    project.shell("git switch -qC main HEAD~").exits(0);
    project.edit(&test, "mul i64", "add i64");
    let llc = LLVM.join("llc");
    let script = format!(
        "update-llc-checks --llc-binary '{}' {test}
        git commit -qam 'Edit the test' --no-verify
        git switch -q unpaired",
        llc.display()
    );
    project.shell(&script).exits(0);
}

/// Runs a command in the folder of the tests, where lit uses the build's tools.
fn in_tests(project: &Project, command: &str) -> Ran {
    project.shell(&format!(
        "PATH=$PWD/build/bin:$PATH; cd {TESTS}; exec 2>&1; {command}"
    ))
}

/// Each command of a text's `console` blocks, with the output that is shown below it.
fn commands_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = regex!(r"(?s)```console\n(.*?)```").captures_iter(text);
    blocks
        .flat_map(|block| regex!(r"(?m)^\$ ").split(block.extract::<1>().1[0]).skip(1))
        .map(|exchange| exchange.split_once('\n').unwrap())
}

#[test]
fn the_commands_print_what_the_guide_shows() {
    let guide = fs::read_to_string(in_repository("docs/guide.md")).unwrap();
    let project = checkout();
    let root = project.path("").canonicalize().unwrap();
    let (mut transcript, mut expected) = (String::new(), String::new());
    for section in guide.split("\n## ") {
        prepare(&project, section.lines().next().unwrap());
        for (command, shown) in commands_in(section) {
            let ran = in_tests(&project, command);
            let printed = ran.stdout.replace(root.to_str().unwrap(), "~/llvm-project");
            // Every release that the tests run with prints the same but for its number.
            let printed = replace(&printed, r"LLVM [0-9.]+", "LLVM 21.1.8");
            transcript += &format!("$ {command}\n{printed}");
            expected += &format!("$ {command}\n{shown}");
        }
    }
    // A failure then shows all that was printed, to renew the guide from.
    println!("{transcript}");
    // snapbox lets a line `...` stand for any lines.
    snapbox::assert_data_eq!(transcript, expected);
    in_tests(&project, "llvm-lit .")
        .exits(0)
        .prints("Passed: 3");
}

#[test]
fn the_demo_follows_one_repair_and_holds_one_as_the_readme_shows() {
    let project = Project::new();
    for name in ["atomic.ll", "generated.ll", "hand-written.ll"] {
        project.write(&format!("tests/{name}"), testdata(&format!("demo/{name}")));
    }
    project.lit("tests").exits(1).prints("Failed: 3");
    let readme = fs::read_to_string(in_repository("README.md")).unwrap();
    let (command, shown) = commands_in(&readme).next().unwrap();
    snapbox::assert_data_eq!(project.shell(command).exits(1).stdout, shown);
    project.lit("tests").exits(1).prints("Failed: 1");
}

/// The README and the pages under `docs`, each with its text.
fn manual() -> Vec<(PathBuf, String)> {
    let pages = glob::glob(in_repository("docs/*.md").to_str().unwrap()).unwrap();
    let paths = pages
        .map(Result::unwrap)
        .chain([in_repository("README.md")]);
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn the_manual_stays_short() {
    let words = |(_, text): &(PathBuf, String)| text.split_whitespace().count();
    let total: usize = manual().iter().map(words).sum();
    assert!(total <= MOST_WORDS, "the manual has {total} words");
}

fn anchors_of(page: &str) -> Vec<String> {
    let headings = regex!(r"(?m)^#+ (.*)").captures_iter(page);
    headings
        .map(|it| replace(&it[1].to_lowercase(), r"[^\w -]", "").replace(' ', "-"))
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in manual() {
        for link in regex!(r"\]\(([^):#]*)(?:#([^)]*))?\)").captures_iter(&text) {
            let target = match &link[1] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            let place = format!("{} in {}", &link[0], page.display());
            assert!(target.exists(), "no file for {place}");
            if let Some(anchor) = link.get(2) {
                let anchors = anchors_of(&fs::read_to_string(target).unwrap());
                let is_there = anchors.iter().any(|it| it == anchor.as_str());
                assert!(is_there, "no heading for {place}");
            }
        }
    }
}
