//! Opens a file or standard input as UTF-8 text, unpacking gzip.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Source {
    pub text: Box<dyn BufRead + Send>,
    pub gzip: bool,
    /// The size on disk, unless it is a pipe.
    pub size: Option<u64>,
    pub read: BytesRead,
    /// Where it can be opened again, unless it is a pipe.
    path: Option<PathBuf>,
}

/// How much of the file, as it is on disk, has been read so far.
#[derive(Clone, Debug, Default)]
pub struct BytesRead(Arc<AtomicU64>);

impl BytesRead {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Source> {
        let open = || {
            if path == Path::new("-") {
                return Source::new(io::stdin());
            }
            let file = File::open(path)?;
            let size = Some(file.metadata()?).filter(|it| it.is_file()).map(|it| it.len());
            Ok(Source { size, path: size.map(|_| path.into()), ..Source::new(file)? })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn new(bytes: impl Read + Send + 'static) -> io::Result<Source> {
        let read = BytesRead::default();
        let mut bytes = Counted { bytes, read: read.clone() };
        let mut magic = Vec::new();
        bytes.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let gzip = magic == GZIP_MAGIC;
        let bytes = Cursor::new(magic).chain(bytes);
        let bytes: Box<dyn Read + Send> =
            if gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        // Bytes that are not UTF-8 pass through, to be refused with their line instead of replaced.
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Source {
            text: Box::new(BufReader::with_capacity(64 << 10, text)),
            gzip,
            size: None,
            read,
            path: None,
        })
    }

    /// A second reader of the text from `offset`, where this one stands. The rest of a pipe is kept in a
    /// temporary file that has no name.
    pub(crate) fn fork(&mut self, offset: u64) -> Result<Source> {
        if let Some(path) = &self.path {
            let mut fork = Source::open(path)?;
            io::copy(&mut fork.text.by_ref().take(offset), &mut io::sink())?;
            return Ok(fork);
        }
        let copy = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        let [own, other] = [copy.reopen()?, copy.reopen()?];
        let mut copy = copy.into_file();
        let failure =
            if self.gzip { "the gzip file is truncated or damaged" } else { "cannot copy the input" };
        io::copy(&mut self.text, &mut copy).context(failure)?;
        self.text = Box::new(BufReader::new(own));
        Ok(Source {
            text: Box::new(BufReader::new(other)),
            gzip: self.gzip,
            size: None,
            read: BytesRead::default(),
            path: None,
        })
    }
}

struct Counted<R> {
    bytes: R,
    read: BytesRead,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.read.0.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
