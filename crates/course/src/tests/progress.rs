//! A student's progress and working copies are kept, whatever happens to the lessons or the file.

use std::path::Path;

use super::*;

fn progress_in(folder: &Path) -> Progress {
    Progress::in_folder(&System, Some(folder.into()))
}

#[test]
fn progress_of_version_1_opens_and_two_windows_lose_nothing() {
    let (folder, lessons) = (tempfile::tempdir().unwrap(), built_in());
    let text = r#"{"version": 1, "lessons": {"01-blocks": {"page": "The frontier", "done": ["Dominance"]}}}"#;
    std::fs::write(folder.path().join("progress.json"), text).unwrap();
    let (one, other) = (progress_in(folder.path()), progress_in(folder.path()));
    assert_eq!((one.describe(&lessons[0]), one.resume_at(&lessons[0])), ("1 of 4 tasks".into(), 6));
    one.note(&lessons[0], &lessons[0].pages[6], true).unwrap();
    other.note(&lessons[8], &lessons[8].pages[2], true).unwrap();
    let described = [0, 8, 9].map(|index| progress_in(folder.path()).describe(&lessons[index]));
    assert_eq!(described, ["2 of 4 tasks", "1 of 6 tasks", "not started"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "the progress and its lock");
}

#[test]
fn merged_progress_has_the_tasks_of_both_copies() {
    let (folder, lesson) = (tempfile::tempdir().unwrap(), &built_in()[0]);
    let progress = progress_in(folder.path());
    progress.note(lesson, &lesson.pages[6], true).unwrap();
    let other =
        r#"{"version": 1, "lessons": {"01-blocks": {"page": "Blocks", "done": ["Dominance"]}}}"#;
    progress.merge(other).unwrap();
    assert!(progress.merge(&other.replace(": 1", ": 2")).unwrap_err().contains("version 2"));
    let saved = progress_in(folder.path());
    assert_eq!((saved.describe(lesson), saved.resume_at(lesson)), ("2 of 4 tasks".into(), 6));
}

/// Each release wrote its file with every task of its own lessons finished.
#[test]
fn every_task_that_was_finished_with_a_release_is_still_finished() {
    let lessons = built_in();
    for (release, number_of_lessons) in [("12e21c2", 18), ("a803975", 31)] {
        let folder = testing::in_project(&format!("tests/released/finished-{release}/phistep"));
        let saved = std::fs::read_to_string(folder.join("progress.json")).unwrap();
        let saved: serde_json::Value = serde_json::from_str(&saved).unwrap();
        let (saved, progress) = (saved["lessons"].as_object().unwrap(), progress_in(&folder));
        assert_eq!(saved.len(), number_of_lessons);
        for (id, marks) in saved {
            let lesson = lessons.iter().find(|it| it.id == *id).expect(id);
            let finished = lesson.tasks().filter(|page| progress.is_done(lesson, page)).count();
            assert_eq!(finished, marks["done"].as_array().unwrap().len(), "{release}: {id}");
        }
    }
}

#[test]
fn a_renamed_page_and_folder_keep_their_progress_and_working_copies() {
    let (course, data) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let load = |folder: &str, heading: &str, ids: &str| {
        let path = course.path().join(folder);
        std::fs::create_dir(&path).unwrap();
        std::fs::write(path.join("a.rung"), "fn main() {}").unwrap();
        let text = format!("# {heading}\n<!-- phistep\nprogram = 'a.rung'\n{ids}\n-->");
        std::fs::write(path.join("README.md"), text).unwrap();
        Lesson::load(Folder::on_disk(&System, path)).unwrap()
    };
    let (old, new) = (load("01", "Old", ""), load("02", "New", "lesson_id = '01 Old'\nid = 'Old'"));
    progress_in(data.path()).note(&old, &old.pages[0], true).unwrap();
    let (progress, unrelated) = (progress_in(data.path()), load("03", "New", ""));
    assert!(
        progress.is_done(&new, &new.pages[0]) && !progress.is_done(&unrelated, &unrelated.pages[0])
    );
    assert_eq!(
        progress.working_copy(&new, &new.pages[0]),
        progress.working_copy(&old, &old.pages[0])
    );
}

#[test]
fn learners_who_save_at_once_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for number in 0..4 {
            let folder = folder.path();
            scope.spawn(move || {
                let (lesson, progress) = (&built_in()[number], progress_in(folder));
                for _ in 0..20 {
                    lesson.tasks().for_each(|page| progress.note(lesson, page, true).unwrap());
                }
            });
        }
    });
    let saved = std::fs::read_to_string(folder.path().join("progress.json")).unwrap();
    let saved: serde_json::Value = serde_json::from_str(&saved).unwrap();
    for lesson in &built_in()[..4] {
        let done = saved["lessons"][&lesson.id]["done"].as_array().unwrap();
        assert_eq!(done.len(), lesson.tasks().count());
    }
}

#[test]
fn an_empty_working_copy_is_made_again_and_work_is_kept() {
    let (folder, lesson) = (tempfile::tempdir().unwrap(), lesson("widening"));
    let page = lesson.tasks().last().unwrap();
    let copy = || progress_in(folder.path()).working_copy(&lesson, page).unwrap();
    for (left, expected) in [("", page.program.text()), ("// mine", "// mine")] {
        std::fs::write(copy(), left).unwrap();
        assert_eq!(std::fs::read_to_string(copy()).unwrap(), expected);
    }
}

#[test]
fn progress_that_cannot_be_read_is_reported_and_kept() {
    let (folder, lessons) = (tempfile::tempdir().unwrap(), built_in());
    let file = folder.path().join("progress.json");
    let damaged: [&[u8]; 5] =
        [b"", b"{\"version\": 1, \"less", b"{\"version\": 2, \"lessons\": {}}", b"[]", b"\xff"];
    for bytes in damaged {
        std::fs::write(&file, bytes).unwrap();
        let progress = progress_in(folder.path());
        assert!(progress.trouble().unwrap().contains("progress.json"));
        assert!(progress.note(&lessons[0], &lessons[0].pages[0], true).is_err());
        assert_eq!(std::fs::read(&file).unwrap(), bytes);
    }
}
