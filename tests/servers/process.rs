//! A child process that a test owns: its folder, its port, its log, and its end.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    net::TcpListener,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Mutex,
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// Generous, since tests share their machine.
pub const PATIENCE: Duration = Duration::from_secs(60);
const NOBODY: u32 = 65534;

/// Below the ports that outgoing connections take, so that a server finds it free again after a restart.
pub fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    loop {
        let port = rand::random_range(10_000..30_000);
        if GIVEN.lock().unwrap().insert(port) && TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Looks on PATH, then where Debian puts servers.
pub fn program(name: &str) -> PathBuf {
    let mut versions: Vec<_> = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().collect();
    versions.sort_by_key(|version| std::cmp::Reverse(version.file_name()));
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .chain(versions.iter().map(|version| version.path().join("bin")))
        .chain([PathBuf::from("/usr/sbin")])
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed; scripts/test-servers lists the packages"))
}

/// Runs a command to its end and gives what it printed.
pub fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr) + &text(&output.stdout)),
    }
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A folder for a server that refuses to run as root.
pub struct Home {
    path: PathBuf,
    stand_in: Option<u32>,
    _removed_on_drop: Option<TempDir>,
}

impl Home {
    pub fn create() -> Home {
        let folder = TempDir::with_prefix("fanline-test-").unwrap();
        let kept = Home::kept(folder.path());
        Home { _removed_on_drop: Some(folder), ..kept }
    }

    /// One that outlives the run. Under root, every user must be able to pass through its parents.
    pub fn kept(path: &Path) -> Home {
        fs::create_dir_all(path).unwrap();
        let stand_in = (tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0).then_some(NOBODY);
        std::os::unix::fs::chown(path, stand_in, stand_in).unwrap();
        Home { path: path.canonicalize().unwrap(), stand_in, _removed_on_drop: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file that only the server may read.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::write(&path, contents).unwrap();
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(&path, self.stand_in, self.stand_in).unwrap();
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.path());
        if let Some(id) = self.stand_in {
            command.uid(id).gid(id);
        }
        command
    }
}

/// Ends when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
    last_signal: &'static str,
}

impl Process {
    /// `last_signal` is the one that ends this program at once, children and all.
    pub fn spawn(command: &mut Command, log: PathBuf, last_signal: &'static str) -> Process {
        let file = File::options().create(true).append(true).open(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Process { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log, last_signal }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn signal(&self, name: &str) {
        output_of(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id()))).unwrap();
    }

    pub fn exit_status(&mut self) -> Option<std::process::ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn wait_until_ready(&mut self, mut ready: impl FnMut() -> bool) {
        wait_until("a server is ready", || {
            assert!(self.exit_status().is_none(), "a server ended as it started:\n{}", self.log());
            ready()
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.exit_status().is_none() {
            self.signal("CONT");
            self.signal(self.last_signal);
            let _ = self.child.wait();
        }
    }
}
