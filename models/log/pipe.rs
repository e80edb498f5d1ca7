//! A stream that is still being written. A thread reads it, so that a wait for it can end.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::BUFFER_BYTES;
use crate::base::Limits;

/// How often the limits are checked during a wait.
const POLL: Duration = Duration::from_millis(20);
/// Once the head has a row, this is how long more of it is waited for.
const PATIENCE: Duration = Duration::from_millis(250);
const QUEUED_CHUNKS: usize = 16;

pub(super) struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    limits: Limits,
}

impl Pipe {
    pub(super) fn new(mut stream: impl Read + Send + 'static, limits: &Limits) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(QUEUED_CHUNKS);
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; BUFFER_BYTES];
            loop {
                let chunk = match stream.read(&mut buffer) {
                    Ok(0) => return,
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        })?;
        Ok(Self { chunks, current: Cursor::default(), limits: limits.clone() })
    }

    /// A wait then fails at these limits.
    pub(super) fn until(self, limits: &Limits) -> Self {
        Self { limits: limits.clone(), ..self }
    }

    /// The first `most` bytes, or those that come soon after `is_enough`. Also says whether more may
    /// follow.
    pub(super) fn head(
        &mut self,
        most: usize,
        is_enough: impl Fn(&[u8]) -> bool,
    ) -> io::Result<(Vec<u8>, bool)> {
        let (mut head, mut deadline) = (Vec::new(), None);
        while head.len() < most {
            match self.next_chunk(deadline) {
                Ok(None) => return Ok((head, false)),
                Ok(Some(chunk)) => head.extend(chunk),
                Err(cause) if cause.kind() == io::ErrorKind::TimedOut => break,
                Err(cause) => return Err(cause),
            }
            deadline = deadline.or_else(|| is_enough(&head).then(|| Instant::now() + PATIENCE));
        }
        self.current = Cursor::new(head.split_off(most.min(head.len())));
        Ok((head, true))
    }

    fn next_chunk(&self, deadline: Option<Instant>) -> io::Result<Option<Vec<u8>>> {
        loop {
            if deadline.is_some_and(|it| Instant::now() >= it) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let received = self.chunks.recv_timeout(POLL);
            // Ctrl-C also ends the writer, which must not pass for the end of the log.
            self.limits.check().map_err(io::Error::other)?;
            match received {
                Ok(chunk) => return chunk.map(Some),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.next_chunk(None)?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}
