//! The model's command line, read as `tw_init` reads it.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_uint, c_ulong, c_ulonglong};
use std::{fs, ptr};

use super::bridge::{COption, string};
use super::guard::serve;
use super::program::program;
use super::{Reply, files};

// `tw_opttype`
const GROUP: c_int = 1;
const ULONG: c_int = 2;
const ULONGLONG: c_int = 3;
const UINT: c_int = 4;
const STIME: c_int = 5;
const DOUBLE: c_int = 6;
const CHAR: c_int = 7;
const FLAG: c_int = 8;
const ARGSFILE: c_int = 9;

struct Known {
    name: String,
    help: String,
    definition: &'static COption,
}

thread_local! {
    static KNOWN: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) };
}

pub unsafe extern "C" fn add(mut next: *const COption) {
    // SAFETY: the list ends with `TWOPT_END`, and lasts until `tw_init`.
    serve(|| unsafe {
        while let Some(definition) = next.as_ref().filter(|definition| definition.kind != 0) {
            let (name, help) = (string(definition.name), string(definition.help));
            if definition.kind != GROUP {
                KNOWN.with_borrow_mut(|known| known.push(Known { name, help, definition }));
            }
            next = next.add(1);
        }
        Ok(())
    })
}

/// Applies the leading options, and removes them from the arguments.
pub unsafe extern "C" fn parse(count: *mut c_int, words: *mut *mut *mut c_char) {
    // SAFETY: these are `main`'s arguments, which end in a null pointer.
    serve(|| unsafe {
        while *count > 1 {
            let word = string(*(*words).add(1));
            if !word.starts_with("--") {
                break;
            }
            *count -= 1;
            ptr::copy((*words).add(2), (*words).add(1), *count as usize);
            if word == "--" {
                break;
            }
            if let Err(error) = KNOWN.with_borrow(|known| apply(known, &word, true)) {
                program().job.finish(Err(error));
            }
        }
        Ok(())
    })
}

fn listed(known: &[Known]) -> impl Iterator<Item = &Known> {
    known.iter().filter(|option| !option.definition.help.is_null())
}

fn apply(known: &[Known], word: &str, may_read_file: bool) -> Result<(), String> {
    let (name, value) = word.split_once('=').map_or((word, None), |(name, v)| (name, Some(v)));
    let Some(option) = known.iter().find(|known| Some(&*known.name) == name.strip_prefix("--"))
    else {
        if name == "--help" {
            files::show_printing(true);
            listed(known).for_each(|option| println!("--{:20} {}", option.name, option.help));
            program().job.reply(&Reply::Helped);
            program().job.finish(Ok(()));
        }
        let names: Vec<_> = listed(known).map(|option| format!("--{}", option.name)).collect();
        return Err(format!("the model has no option {name}; it has {}", names.join(", ")));
    };
    let (place, text) = (option.definition.value, value.unwrap_or_default());
    let needs = |what: &str| format!("the model's option {name} needs {what}, as in {name}=1");
    // ROSS lets a negative number wrap.
    let whole = || text.parse::<i128>().map_err(|_| needs("a whole number"));
    // SAFETY: the model has declared the variable's type. Like ROSS, we cannot know a string's room.
    unsafe {
        match option.definition.kind {
            ARGSFILE if may_read_file => return apply_file(known, text),
            ARGSFILE => return Err(format!("{name} cannot be used in a file of options")),
            _ if place.is_null() => {}
            FLAG => *place.cast::<c_uint>() = 1,
            UINT => *place.cast() = whole()? as c_uint,
            ULONG => *place.cast() = whole()? as c_ulong,
            ULONGLONG => *place.cast() = whole()? as c_ulonglong,
            STIME | DOUBLE => *place.cast::<f64>() = text.parse().map_err(|_| needs("a number"))?,
            CHAR => {
                let text = format!("{}\0", value.ok_or_else(|| needs("a value"))?);
                ptr::copy(text.as_ptr(), place.cast(), text.len());
            }
            kind => return Err(format!("the model's option {name} has the unknown type {kind}")),
        }
    }
    Ok(())
}

fn apply_file(known: &[Known], path: &str) -> Result<(), String> {
    let bytes = fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace('\r', "\n");
    let words = shlex::split(&text).ok_or_else(|| format!("{path}: a quotation does not end"))?;
    words.iter().try_for_each(|word| apply(known, word, false))
}
