//! Sorts out all that a class has handed in: what is work, and whose it is.
//!
//! A folder whose name is on the roll is that student's. For any other folder or zip, the sheet inside says
//! whose it is, and failing that the name. Whatever is passed over, or does not add up, gets a warning.

use std::collections::BTreeMap;
use std::path::Path;

use super::submission::{Contents, Submission, is_litter, is_zip};
use super::{SHEET, Variant, plain_word};
use crate::course::{Checked, Folder};
use crate::host::{Entry, Host};
use crate::words::list;

struct Pile<'a> {
    /// Any student's, for what all have in common.
    variant: &'a Variant,
    roll: &'a [String],
    /// By their ids in lower case.
    students: BTreeMap<String, Student>,
    /// About what is nobody's.
    strays: Vec<String>,
}

pub struct Student {
    pub id: String,
    pub submission: Submission,
    pub warnings: Vec<String>,
    /// One more, which matters only if marks are lost.
    pub doubt: Option<String>,
    /// It is in a folder of the student's own name.
    is_named: bool,
}

/// What the sheet that was handed out says of itself.
#[derive(Default)]
struct Sheet {
    title: Option<String>,
    id: Option<String>,
    seed: Option<String>,
}

/// The students in the order of their ids, and the warnings about what is nobody's.
pub fn sort_out(
    top: &Path,
    variant: &Variant,
    roll: &[String],
) -> Checked<(Vec<Student>, Vec<String>)> {
    let host = variant.folder.host;
    let mut pile = Pile { variant, roll, students: BTreeMap::new(), strays: Vec::new() };
    let mut entries = match host.look_at(top) {
        Some(Entry::File(_)) if is_zip(top) => Vec::new(),
        _ => host.list(top).map_err(|why| format!("cannot read {}: {why}", top.display()))?,
    };
    entries.sort();
    let is_own = variant.is_in(top) && !entries.iter().any(|it| variant.is_in(it));
    if is_own {
        // One folder is marked whether or not it is on the roll.
        let name = Folder::on_disk(host, top.into()).name().to_lowercase();
        pile.roll = if roll.iter().any(|id| id.to_lowercase() == name) { roll } else { &[] };
    }
    if is_own || host.is_file(top) {
        entries = vec![top.into()];
    }
    entries.iter().for_each(|entry| pile.add(entry));
    // A zip may be one student's, or all that a course site has collected.
    let is_class = if host.is_file(top) { pile.students.len() > 1 } else { !is_own };
    if is_class {
        for id in roll {
            let submission = Submission::folder(&top.join(id));
            let doubt = (!pile.strays.is_empty()).then(|| {
                "nothing was found for this id, but some of what was handed in is nobody's".into()
            });
            let absent =
                Student { id: id.clone(), submission, warnings: Vec::new(), doubt, is_named: true };
            pile.students.entry(id.to_lowercase()).or_insert(absent);
        }
    }
    let mut students: Vec<Student> = pile.students.into_values().collect();
    students.sort_by(|one, other| one.id.cmp(&other.id));
    Ok((students, pile.strays))
}

impl Pile<'_> {
    fn add(&mut self, entry: &Path) {
        let host = self.variant.folder.host;
        let is_folder = host.look_at(entry) == Some(Entry::Folder);
        let name = Folder::on_disk(host, entry.into()).name();
        let may_hold_work = is_folder || host.is_file(entry) && is_zip(entry);
        if is_litter(&name) && !self.variant.is_in(entry) {
            return;
        } else if !may_hold_work {
            let path = entry.display();
            return self
                .strays
                .push(format!("{path} is neither a folder nor a zip, and is not marked"));
        }
        let name = if is_folder { &name } else { &name[..name.len() - ".zip".len()] };
        let Contents { files, mut troubles } = Contents::of(host, entry);
        let mut works: Vec<Submission> =
            files.iter().filter(|it| self.variant.asks_for(&it.1)).map(|it| it.0.clone()).collect();
        works.sort_by_key(|it| (it.depth(), it.clone()));
        works.dedup();

        let is_read = |(folder, file): &&(Submission, String)| {
            works.contains(folder) && self.variant.asks_for(file) || file == SHEET
        };
        let others = files.iter().filter(|it| !is_read(it));
        let others: Vec<String> = others.map(|(folder, file)| format!("{folder}/{file}")).collect();
        if !others.is_empty() {
            troubles.push(format!("not marked, as no task asks for it: {}", list(others)));
        }
        if works.is_empty() {
            works.push(Submission::folder(entry));
        }
        for work in works {
            self.add_work(work, name, is_folder, std::mem::take(&mut troubles));
        }
    }

    /// `name` is that of the folder or zip that the work came in.
    fn add_work(
        &mut self,
        work: Submission,
        name: &str,
        is_folder: bool,
        mut warnings: Vec<String>,
    ) {
        let is_on_roll =
            |id: &str| self.roll.iter().any(|it| it.to_lowercase() == id.to_lowercase());
        let sheet = Sheet::of(self.variant.folder.host, &work);
        let doubt = sheet.as_ref().err().map(|why| {
            format!("{work} has no sheet to confirm its id and its seed ({why}), so check both")
        });
        let sheet = sheet.unwrap_or_default();
        let id = match &sheet.id {
            Some(id)
                if id.to_lowercase() != name.to_lowercase() && !(is_folder && is_on_roll(name)) =>
            {
                id
            }
            _ => name,
        };
        if let Some(stated) = &sheet.id {
            // Course sites make up names, which say nothing. A name that could be an id does.
            let is_an_id = is_on_roll(name) || self.roll.is_empty() && plain_word(name).is_ok();
            let is_same = match is_on_roll(name) {
                true => name.to_lowercase() == stated.to_lowercase(),
                false => name.to_lowercase().contains(&stated.to_lowercase()),
            };
            if is_an_id && !is_same {
                warnings.push(format!(
                    "{work} goes by the name {name}, but its sheet is for {stated}; it is marked as {id}'s"
                ));
            }
        }
        warnings.extend(sheet.mismatch(self.variant, &work));
        if !self.roll.is_empty() && !is_on_roll(id) {
            let whose = if id == name { String::new() } else { format!(" is for {id}, who") };
            self.strays.push(format!("{work}{whose} is not on the roll, and is not marked"));
            return self.strays.extend(warnings.into_iter().chain(doubt));
        }
        let is_named = is_folder && id == name;
        self.enter(Student { id: id.into(), submission: work, warnings, doubt, is_named });
    }

    fn enter(&mut self, mut student: Student) {
        let key = student.id.to_lowercase();
        if let Some(mut other) = self.students.remove(&key) {
            if other.is_named || !student.is_named {
                std::mem::swap(&mut student, &mut other);
            }
            student.warnings.append(&mut other.warnings);
            student.warnings.push(format!(
                "there are two submissions: {} is marked, and {} is not",
                student.submission, other.submission
            ));
        }
        self.students.insert(key, student);
    }
}

impl Sheet {
    fn of(host: &dyn Host, work: &Submission) -> Checked<Sheet> {
        let source = work.read(host, SHEET)?;
        let text = source.text();
        let quoted = |start: &str| Some(text.split_once(start)?.1.split_once('`')?.0);
        let id = quoted("For `")
            .filter(|it| !it.is_empty())
            .ok_or(format!("{SHEET} names no student"))?;
        let seed = quoted("`phistep grade .").map(|flags| {
            let mut words = flags.split_whitespace().skip_while(|&it| it != "--seed");
            words.nth(1).unwrap_or_default().into()
        });
        let title = text.lines().find_map(|it| it.strip_prefix("# ")).map(|it| it.trim().into());
        Ok(Sheet { title, id: plain_word(id).ok(), seed })
    }

    /// Work is marked against the marker's variant, whatever its sheet says.
    fn mismatch(&self, variant: &Variant, work: &Submission) -> Option<String> {
        let with = |seed: &str| match seed {
            "" => "with no --seed".into(),
            _ => format!("with --seed {seed}"),
        };
        // A title may vary with the student.
        let theirs = Variant::new(&variant.folder, &variant.seed, self.id.as_ref()?).ok()?;
        let wanted = theirs.title.lines().next().unwrap_or_default().trim();
        let (handed_out, marked) = match (&self.title, &self.seed) {
            (_, Some(seed)) if *seed != variant.seed => (with(seed), with(&variant.seed)),
            (Some(title), _) if title != wanted => {
                (format!("as \"{title}\""), format!("as \"{wanted}\" (see --assignment)"))
            }
            _ => return None,
        };
        Some(format!(
            "THIS MARK IS LIKELY WRONG: the sheet in {work} was handed out {handed_out}, \
             but it is marked {marked}"
        ))
    }
}
