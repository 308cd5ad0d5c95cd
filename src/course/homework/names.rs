//! Reads the names that course sites, browsers and editors give to what a student hands in.

/// The part of a name that a course site has put in front, to say whose the file is.
pub struct Label {
    /// It is the same for all of one student's files.
    pub key: String,
    /// The ways in which it may name the student, the most likely first.
    pub owners: Vec<String>,
}

pub fn label_of(name: &str) -> Option<Label> {
    let label = |key: &str, owners: &[&str]| {
        Some(Label { key: key.into(), owners: owners.iter().map(|&it| it.into()).collect() })
    };
    let is_number =
        |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit() || it == b'-');
    // Moodle: `Ann Lee_12_assignsubmission_file_bounds.rung`. The number is of no use outside the assignment.
    if let Some((key, _)) = name.split_once("_assignsubmission_") {
        return label(key, &[key.rsplit_once('_').map_or(key, |(student, _)| student)]);
    }
    // Blackboard: `Homework 1_ann_attempt_2027-01-04-10-00-00_bounds.rung`. An id may have a `_` in it.
    if let Some((key, _)) = name
        .split_once("_attempt_")
        .filter(|(_, rest)| rest.starts_with(|it: char| it.is_ascii_digit()))
    {
        let endings: Vec<&str> = key.rmatch_indices('_').map(|(at, _)| &key[at + 1..]).collect();
        return label(key, if endings.is_empty() { std::slice::from_ref(&key) } else { &endings });
    }
    // Brightspace: `123-456 - Ann Lee - Jan 4, 2027 1000 AM - bounds.rung`
    if let [numbers, student, _, ..] = name.split(" - ").collect::<Vec<_>>()[..]
        && is_number(numbers)
    {
        return label(&format!("{numbers} - {student}"), &[student]);
    }
    // Canvas: `leeann_101_900_bounds.rung`, or `leeann_LATE_101_900_bounds.rung`. The second number is the file's.
    let parts: Vec<&str> = name.split('_').collect();
    let user = (1..parts.len().saturating_sub(1))
        .find(|&it| is_number(parts[it]) && is_number(parts[it + 1]))?;
    let student = parts[..user].join("_");
    let student = student.trim_end_matches("_LATE").trim_end_matches("_late");
    label(&format!("{student}_{}", parts[user]), &[student, parts[user]])
}

/// A file that is asked for, under the name that it came with.
pub struct Match<'a> {
    pub file: &'a String,
    /// What stands before that name, without the mark between them.
    pub prefix: String,
    pub is_exact: bool,
}

/// Which of the `wanted` files a name stands for. It may have gained a prefix, a copy's number, or `.txt`.
pub fn file_meant<'a>(name: &str, wanted: &'a [String]) -> Option<Match<'a>> {
    let plain = name.strip_suffix(".txt").or(name.strip_suffix(".TXT")).unwrap_or(name);
    for spelling in [
        name.into(),
        plain.into(),
        without_number(name),
        without_number(plain),
        without_number(plain) + ".txt",
    ] {
        let ends_with = |file: &'a String| {
            let (prefix, ending) =
                spelling.split_at_checked(spelling.len().checked_sub(file.len())?)?;
            let fits = ending.eq_ignore_ascii_case(file)
                && (prefix.is_empty() || prefix.ends_with(['_', '-', ' ']));
            let prefix = prefix.trim_end_matches(['_', '-', ' ']).into();
            fits.then(|| Match { file, prefix, is_exact: name.eq_ignore_ascii_case(file) })
        };
        if let Some(found) = wanted.iter().filter_map(ends_with).max_by_key(|it| it.file.len()) {
            return Some(found);
        }
    }
    None
}

/// `bounds.rung` for `bounds-1.rung`, `bounds (2).rung` and `bounds.rung-1`.
fn without_number(name: &str) -> String {
    let bare = |text: &str| {
        let stem = text.trim_end_matches(')').trim_end_matches(|it: char| it.is_ascii_digit());
        let is_numbered =
            stem.len() < text.trim_end_matches(')').len() && stem.ends_with(['-', '(', ' ']);
        if is_numbered { stem.trim_end_matches(['-', '(', ' ']).to_string() } else { text.into() }
    };
    match name.rsplit_once('.') {
        Some((stem, extension)) => format!("{}.{}", bare(stem), bare(extension)),
        None => bare(name),
    }
}
