//! Compiles a model, with our runtime, into a shared object.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use opfuzz::entry::{short_hash, write_whole};
use opfuzz::rollback::ross::SOURCES;

use super::{Options, diagnostics, headers};

/// Older models need the first few. The others keep a crash, a loop or a comparison as written.
const MODEL_FLAGS: &str = "-w -fcommon -D_DEFAULT_SOURCE -Wno-error=implicit-function-declaration \
    -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-pointer-types \
    -g -fPIC -fno-strict-aliasing -fno-delete-null-pointer-checks -fstack-protector-strong \
    -fno-semantic-interposition -U_FORTIFY_SOURCE";
/// The model's names must win over the C library's, and all its data must be writable to be reset.
const LINK_FLAGS: &str = "-shared -fno-lto -Wl,-Bsymbolic,-z,defs,-z,now,-z,norelro -lm";
const CHECKS: &str = "-fsanitize=kernel-address,signed-integer-overflow,integer-divide-by-zero,\
    shift,bounds,vla-bound,float-cast-overflow -fno-builtin";

#[derive(Clone, Copy)]
pub struct Build {
    pub sanitize: bool,
    /// Optimised, and without coverage.
    pub for_speed: bool,
}

struct Compiler {
    words: Vec<String>,
    is_clang: bool,
    major_version: u32,
    /// Its predefined macros, which tell it from any other.
    macros: String,
}

impl Compiler {
    fn find(chosen: Option<String>, build: Build) -> Result<Self> {
        // Of the two, gcc starts sooner.
        let usual = if build.for_speed { ["cc", "gcc", "clang"] } else { ["clang", "cc", "gcc"] };
        match chosen.or(env::var("CC").ok().filter(|name| !name.trim().is_empty())) {
            Some(name) => {
                Self::ask(&name).with_context(|| format!("cannot run the C compiler `{name}`"))
            }
            None => usual
                .into_iter()
                .find_map(Self::ask)
                .context("no C compiler: install gcc or clang, or name one with --cc"),
        }
    }

    fn ask(name: &str) -> Option<Self> {
        let words = if Path::new(name).is_file() { vec![name.into()] } else { shlex::split(name)? };
        let mut compiler = Self { words, is_clang: false, major_version: 0, macros: String::new() };
        compiler.words.first()?;
        let macros = compiler.command("-dM -E -x c /dev/null").output().ok()?;
        let macros = String::from_utf8_lossy(&macros.stdout);
        let value =
            |name| macros.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
        let clang = value("#define __clang_major__ ");
        (compiler.is_clang, compiler.major_version) =
            (clang.is_some(), clang.or(value("#define __GNUC__ "))?);
        compiler.macros = macros.into();
        Some(compiler)
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(flags.split_whitespace());
        command.env("LC_ALL", "C").stdin(Stdio::null());
        command
    }

    /// Compiles the runtime, unless the user's cache has it. That is a third of all the compiling.
    fn runtime(&self, build: Build, folder: &Path) -> Result<PathBuf> {
        let mut command = self.command("-c -fPIC -O0 -w -fno-builtin -U_FORTIFY_SOURCE");
        command.args((!build.for_speed).then_some("-DOPFUZZ_COVERAGE"));
        command.args(build.sanitize.then_some("-DOPFUZZ_SANITIZE"));
        let key = short_hash(format!("{command:?}{}{SOURCES:?}", self.macros).as_bytes());
        let cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache =
            cache.or(env::home_dir().map(|home| home.join(".cache"))).unwrap_or(folder.into());
        let cached = cache.join(format!("opfuzz/ross-runtime-{key}.o"));
        if cached.is_file() {
            return Ok(cached);
        }
        let object = folder.join("runtime.o");
        if let Some(text) = complaint(command.arg(folder.join("runtime.c")).arg("-o").arg(&object))?
        {
            return Err(diagnostics::show(&text));
        }
        // With no cache, the next run only compiles it again.
        _ = fs::create_dir_all(cache.join("opfuzz"))
            .and_then(|()| write_whole(&cached, &fs::read(&object)?));
        Ok(object)
    }

    fn model_flags(&self, Build { sanitize, for_speed }: Build) -> String {
        const ZEROED: &str = "-ftrivial-auto-var-init=zero";
        const UNLOCK: &str =
            "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang";
        let (clang, gcc) = match self.is_clang {
            true => (self.major_version, 0),
            false => (0, self.major_version),
        };
        let flags = [
            (true, MODEL_FLAGS),
            // Unset locals are often copied into messages, where they would differ by chance.
            (gcc >= 12 || clang >= 8, ZEROED),
            ((8..16).contains(&clang), UNLOCK),
            (gcc >= 10 || clang >= 12, "-fno-finite-loops"),
            (gcc >= 15, "-std=gnu17"),
            (clang >= 16, "-Wno-error=incompatible-function-pointer-types"),
            (gcc >= 14, "-fpermissive"),
            (clang > 0, "-fstandalone-debug"),
            (!for_speed && (gcc >= 8 || clang > 0), "-fsanitize-coverage=trace-pc,trace-cmp"),
            (sanitize, CHECKS),
            (
                sanitize && gcc > 0,
                "--param asan-instrumentation-with-call-threshold=0 --param asan-stack=0 --param asan-globals=0",
            ),
            (
                sanitize && clang > 0,
                "-mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-stack=0 -mllvm -asan-globals=0 -fno-sanitize=local-bounds",
            ),
        ];
        flags
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, flags)| *flags)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Runs a compiler, and gives what it said if it failed.
fn complaint(command: &mut Command) -> Result<Option<String>> {
    let output = command.output().context("cannot run the C compiler")?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into()))
}

/// The linker's flags for each `__wrap_` function of the runtime.
fn wraps(sanitize: bool) -> String {
    let hooks =
        SOURCES.iter().find(|(name, _)| *name == "opfuzz-hooks.h").map_or("", |(_, text)| text);
    let hooks =
        if sanitize { hooks } else { hooks.split("OPFUZZ_SANITIZE").next().unwrap_or(hooks) };
    let names = hooks.split("__wrap_").skip(1).filter_map(|rest| Some(rest.split_once('(')?.0));
    names.fold("-Wl".into(), |flags, name| flags + ",--wrap=" + name)
}

pub fn compile(options: &Options, build: Build, folder: &Path) -> Result<PathBuf> {
    for file in &options.files {
        let is_file = file.metadata().with_context(|| file.display().to_string())?.is_file();
        if !is_file || file.extension().is_none_or(|ending| ending != "c") {
            bail!("{} is not a C file: name each of the model's .c files", file.display());
        }
    }
    let compiler = Compiler::find(options.cc.clone(), build)?;
    let includes = headers::prepare(options, folder)?;
    let (runtime, library) = (compiler.runtime(build, folder)?, folder.join("model.so"));

    let attempt = |more: &str| -> Result<Option<String>> {
        let mut link = compiler.command("");
        link.arg(&runtime).arg("-o").arg(&library);
        for (index, file) in options.files.iter().enumerate() {
            let object = folder.join(format!("{index}.o"));
            let mut command =
                compiler.command(&format!("-c {} {more}", compiler.model_flags(build)));
            command.args(&includes).args(options.define.iter().map(|name| format!("-D{name}")));
            let is_like_flag = file.as_os_str().as_encoded_bytes().starts_with(b"-");
            command.arg(if is_like_flag { Path::new(".").join(file) } else { file.clone() });
            if let Some(text) = complaint(command.arg("-o").arg(&object))? {
                return Ok(Some(text));
            }
            link.arg(object);
        }
        link.args(options.link.iter().map(|name| format!("-l{name}")));
        complaint(link.args(LINK_FLAGS.split(' ')).arg(wraps(build.sanitize)))
    };
    // Unoptimised, each branch of the source is one of the coverage, and each line is exact.
    let level = if build.for_speed { "-O2" } else { "-O0" };
    let Some(text) = attempt(level)? else { return Ok(library) };
    let remedy = match () {
        // An `inline` function with no other definition links only where it is inlined.
        () if text.contains("undefined") && diagnostics::unsupported(&text).is_empty() => "-O2",
        () if ["bool", "true", "false"].iter().any(|word| text.contains(word)) => {
            "-DOPFUZZ_NO_STDBOOL"
        }
        () => return Err(diagnostics::show(&text)),
    };
    match attempt(&format!("{level} {remedy}"))? {
        None => Ok(library),
        Some(_) => Err(diagnostics::show(&text)),
    }
}
