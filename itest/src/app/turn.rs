//! Lets only two tests run applications at once, however many threads there are.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};

static FREE: Mutex<usize> = Mutex::new(2);
static FREED: Condvar = Condvar::new();

thread_local! {
    static HELD: RefCell<Weak<Turn>> = const { RefCell::new(Weak::new()) };
}

#[derive(Debug)]
pub struct Turn(());

impl Turn {
    /// A thread's applications share one turn, so that a test that needs two cannot deadlock.
    pub fn take() -> Arc<Self> {
        HELD.with_borrow(Weak::upgrade).unwrap_or_else(|| {
            let mut free = FREE.lock();
            FREED.wait_while(&mut free, |free| *free == 0);
            *free -= 1;
            let turn = Arc::new(Self(()));
            HELD.set(Arc::downgrade(&turn));
            turn
        })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *FREE.lock() += 1;
        FREED.notify_one();
    }
}
