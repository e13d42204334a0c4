//! Looks up and reads any number of objects with one or two calls of git.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use bstr::ByteSlice;

use super::repository::Repository;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::limits;

pub(super) struct Object {
    pub id: String,
    size: usize,
}

/// A version of a file.
pub struct Blob<'a> {
    pub id: &'a str,
    /// Absolute. It chooses the checkout filters, such as the one for CRLF.
    pub path: &'a Path,
}

/// The object that each name stands for, if there is one.
pub(super) fn look_up(repository: &Repository, names: &[&str]) -> Result<Vec<Option<Object>>> {
    let input: String = names.iter().map(|name| format!("{name}\n")).collect();
    let args = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
    let answer = repository.ask(&args, input.as_bytes())?;
    let parse = |line: &str| {
        // In place of a size, git may say `missing`.
        let (id, size) = line.split_once(' ')?;
        Some(Object {
            id: id.to_owned(),
            size: size.parse().ok()?,
        })
    };
    let objects: Vec<_> = answer.to_str_lossy().lines().map(parse).collect();
    if objects.len() != names.len() {
        return Err(incomplete_answer());
    }
    Ok(objects)
}

/// Each blob as the work tree would hold it, or why it cannot be read.
pub fn read(repository: &Repository, blobs: &[Blob]) -> Result<Vec<Result<Vec<u8>>>> {
    if blobs.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<&str> = blobs.iter().map(|blob| blob.id).collect();
    let objects = look_up(repository, &ids)?;
    let problems: Vec<_> = objects.iter().map(|o| problem_with(o.as_ref())).collect();
    let mut readable = Vec::new();
    for (blob, problem) in blobs.iter().zip(&problems) {
        if problem.is_none() {
            readable.push(blob);
        }
    }
    let mut contents = filtered_contents(repository, &readable)?.into_iter();
    let result_for = |problem| match problem {
        Some(problem) => Err(problem),
        None => contents.next().ok_or_else(incomplete_answer),
    };
    Ok(problems.into_iter().map(result_for).collect())
}

fn problem_with(object: Option<&Object>) -> Option<Diagnostic> {
    let Some(object) = object else {
        return Some(Diagnostic::error("git has lost this file's content").help("run `git fsck`"));
    };
    if object.size <= limits::TEST_BYTES {
        return None;
    }
    let most = limits::TEST_BYTES / limits::MIB;
    Some(Diagnostic::error(format!("the file is larger than {most} MiB")).help("split the test"))
}

fn filtered_contents(repository: &Repository, blobs: &[&Blob]) -> Result<Vec<Vec<u8>>> {
    let mut input = Vec::new();
    for blob in blobs {
        let name = repository.name_of(blob.path);
        input.extend(format!("{} ", blob.id).bytes());
        // A line break would end the request, and the name only has to match attributes.
        input.extend(name.as_encoded_bytes().replace("\n", "?"));
        input.push(b'\n');
    }
    // git gives a blob's size from before the filters, so a random line parts the contents.
    let boundary = format!("boundary-{:016x}", RandomState::new().hash_one(0));
    let format = format!("--batch={boundary}");
    let answer = repository.ask(&["cat-file", "--filters", &format], &input)?;
    let header = format!("{boundary}\n");
    let mut contents = Vec::new();
    for part in answer.split_str(&header).skip(1) {
        let content = part.strip_suffix(b"\n").ok_or_else(incomplete_answer)?;
        contents.push(content.to_vec());
    }
    if contents.len() != blobs.len() {
        return Err(incomplete_answer());
    }
    Ok(contents)
}

fn incomplete_answer() -> Diagnostic {
    Diagnostic::error("`git cat-file` did not answer for every object").help("run `git fsck`")
}
