//! New memory, mapped before it is written.
//!
//! Threads that write one after another all meet each new huge page at once, and all wait while it is cleared.
//! So whoever enters a page maps one further on, and the threads clear different pages.

use std::ops::Range;

const HUGE_PAGE: usize = 1 << 21;

/// A range of addresses.
pub struct Pages(Range<usize>);

impl Pages {
    /// For each page that starts in `taken`, the one `lead` further on, if `free`, which follows, holds it.
    pub fn ahead<T>(taken: &[T], free: &[T], lead: usize) -> Self {
        let further = |at: *const T| at.addr().next_multiple_of(HUGE_PAGE) + lead * HUGE_PAGE;
        let (taken, end) = (taken.as_ptr_range(), free.as_ptr_range().end.addr());
        Self(further(taken.start)..further(taken.end).min(end / HUGE_PAGE * HUGE_PAGE))
    }

    pub fn map(self) {
        if !self.0.is_empty() {
            #[cfg(target_os = "linux")]
            // SAFETY: this advice changes no contents, whatever the range. A kernel that lacks it only says so.
            unsafe {
                libc::madvise(self.0.start as *mut _, self.0.len(), libc::MADV_POPULATE_WRITE);
            }
        }
    }
}
