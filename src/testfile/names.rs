//! Which file names can belong to tests.

use std::path::Path;

/// Backups and patches carry notes too, so a search goes by what lit takes for a test.
const TEST_EXTENSIONS: [&str; 14] = [
    "ll", "mir", "s", "txt", "test", "c", "cpp", "cl", "cu", "hip", "hlsl", "m", "td", "yaml",
];

/// Whether the name ends as a test's does. The file is not read.
pub fn may_be_test(path: &Path) -> bool {
    let Some(extension) = path.extension() else {
        return false;
    };
    TEST_EXTENSIONS.iter().any(|known| extension == *known)
}
