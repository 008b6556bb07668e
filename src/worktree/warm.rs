//! Starts a warm runner in a lab (a scratch worktree for tests), and sends it requests. A warm
//! runner is a run of the check that stays alive, and runs tests on request while we change files
//! under it. `mutation::runners::protocol` has the messages.

pub use super::warm_runner::{Launch, Texts};

use super::{
    lab::{Lab, Ran},
    reports::ReportFolder,
    sandbox::SandboxMode,
    warm_runner::{WarmRunner, read_from_start},
    write_access::Code,
};
use crate::{
    board::{ids::Oid, limits},
    process::{
        file::write_beneath,
        sandbox::denials,
        series::Ended,
        server::{Answer, Response, Server},
        shell_run::Finished,
        usage::Usage,
    },
};
use anyhow::{Context, Result};
use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

/// The limit of the run as a whole. Each request has its own.
const LONGEST_LIFE: Duration = Duration::from_hours(24 * 7);

/// The result of one request. The exit code in `ran` is not set, and the caller reads it from the
/// reply.
pub struct Served {
    /// `None` if the runner died, or was stopped.
    pub reply: Option<String>,
    pub events: String,
    pub ran: Ran,
}

impl Lab<'_> {
    /// How the lab's warm runner was started, if it has one.
    pub fn launch(&self) -> Option<&Launch> {
        self.runner.as_ref().map(|it| &it.launch)
    }

    pub fn results_folder(&self) -> PathBuf {
        ReportFolder::folder_in(&self.files.dirs.git_dir)
    }

    /// Starts a warm runner on `commit`. Returns its first reply line, or else the run that ended
    /// without one.
    pub fn start_runner(
        &mut self,
        commit: &Oid,
        launch: &Launch,
        mode: SandboxMode,
    ) -> Result<Result<String, Ran>> {
        self.prepare(commit)?;
        let folders = self.top_folders()?;
        let mut prepared =
            match self.prepare_run(&launch.script, mode, Code::Broken, LONGEST_LIFE, &[])? {
                Ok(prepared) => prepared,
                Err(setup) => return Ok(Err(setup)),
            };
        prepared.environment.push(("ARTEL_PROGRAM", Some(env::current_exe()?.into())));
        self.write(launch.texts.iter().map(|(path, it)| (path, it.as_deref().map(str::as_bytes))))?;
        let (folder, tree) =
            (prepared.report_folder.folder.join("warm"), self.tree().dir().to_owned());
        fs::create_dir(&folder)?;
        let settings = serde_json::json!({ "lab": tree, "files": launch.changeable });
        fs::write(folder.join("settings.json"), settings.to_string())?;
        let create =
            |name| File::options().read(true).write(true).create_new(true).open(folder.join(name));
        let (events, output, prepared) = (create("events")?, create("output")?, Arc::new(prepared));

        self.files.dirs.begin_run(prepared.git_dir())?;
        let (run, pool, lock) =
            (prepared.clone(), self.files.labs.pool.clone(), self.files.lock.duplicate()?);
        let mut server =
            Server::start(&folder, move |handle| run.run(&pool, &lock, None, Some(handle)))?;
        let (longest, (time, usage)) =
            (self.files.labs.pool.config.check_timeout.0, launch.bounds.unzip());
        let first = server.ask("", &tree, time.map_or(longest, |it| it.min(longest)), usage);
        let fingerprints =
            self.tracked().iter().map(|it| (it.clone(), fingerprint(&tree, it))).collect();
        let (commit, originals) = (commit.clone(), BTreeMap::new());
        self.runner = Some(WarmRunner {
            server,
            launch: launch.clone(),
            prepared,
            commit,
            events,
            output,
            originals,
            fingerprints,
            folders,
        });
        match first?.response {
            Response::Reply(line) => Ok(Ok(line)),
            _ => Ok(Err(self.end_runner()?.context("the runner was not started")?)),
        }
    }

    /// Puts the last request's files back, writes `texts`, and has the runner do `request`.
    pub fn serve(
        &mut self,
        texts: &Texts,
        request: &str,
        limit: Duration,
        bounds: Option<Usage>,
    ) -> Result<Served> {
        let tree = self.tree().dir().to_owned();
        let mut files = std::mem::take(&mut self.runner()?.originals);
        for (path, text) in texts {
            let original = files.insert(path.clone(), text.clone().map(String::into_bytes));
            let original = original.unwrap_or_else(|| fs::read(tree.join(path)).ok());
            self.runner()?.originals.insert(path.clone(), original);
        }
        self.write(files.iter().map(|(path, bytes)| (path, bytes.as_deref())))?;
        let WarmRunner { server, events, output, fingerprints, .. } = self.runner()?;
        fingerprints
            .extend(files.into_keys().map(|path| (path.clone(), fingerprint(&tree, &path))));
        events.set_len(0).and(output.set_len(0))?;

        let began = Instant::now();
        let Answer { response, used } =
            server.ask(&format!("{request}\n"), &tree, limit, bounds)?;
        let finished = Finished {
            took: began.elapsed(),
            output: read_from_start(output, limits::OUTPUT.bytes)?,
            ..Finished::default()
        };
        let events =
            String::from_utf8_lossy(&read_from_start(events, limits::REPORT.bytes)?).into_owned();
        let is_whole = fingerprints.iter().all(|(path, then)| fingerprint(&tree, path) == *then);
        let (reply, stop) = match response {
            Response::Reply(line) => (Some(line), None),
            Response::Stopped(stop) => (None, Some(stop)),
            Response::Ended => (None, None),
        };
        let prepared = self.runner()?.prepared.clone();
        let text = String::from_utf8_lossy(&finished.output);
        let denials = prepared.policy().map_or(Vec::new(), |it| denials::find(&text, &tree, it));
        let ended = Ended { step: prepared.last_step(), finished, used, stop, denials };
        // A runner that reports no events may have written reports, as a whole check does.
        let is_reported = events.contains("\"status\"");
        let reports = match is_reported {
            true => Vec::new(),
            false => prepared.report_folder.take(&tree, self.tracked()),
        };
        if reply.is_none() || !is_whole {
            self.end_runner()?;
        }
        Ok(Served { reply, events, ran: prepared.ran(ended, reports) })
    }

    fn runner(&mut self) -> Result<&mut WarmRunner> {
        self.runner.as_mut().context("the lab has no warm runner")
    }

    /// Writes or removes files without git, and marks them so that the next reset restores them.
    fn write<'f>(
        &self,
        files: impl Iterator<Item = (&'f String, Option<&'f [u8]>)> + Clone,
    ) -> Result<()> {
        let paths: BTreeSet<PathBuf> = files.clone().map(|(path, _)| path.into()).collect();
        let resetter = self.files.resetter();
        resetter.mark_for_rewrite(paths.iter().cloned().collect())?;
        for (path, bytes) in files {
            write_beneath(self.tree().dir(), Path::new(path), bytes)?;
        }
        resetter.bump_mtimes(&paths)
    }
}

fn fingerprint(tree: &Path, path: &str) -> Option<String> {
    super::inventory::fingerprint(&tree.join(path))
}
