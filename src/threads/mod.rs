//! Shares work among threads so that the largest pieces do not all meet in memory.

mod cores;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

/// Less work than this is done before another thread has started.
const BYTES_WORTH_A_THREAD: u64 = 1 << 18;
/// Items above this size set the peak of memory.
const LARGE_BYTES: u64 = 8 << 20;
const THREADS_ON_LARGE: usize = 4;
/// Items above this size, which no real library has, are never in memory two at a time.
const HUGE_BYTES: u64 = 256 << 20;
/// As much as a main thread has, so that no input works with one number of jobs and not another.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` on each item, and gives the results in the order of the items. `bytes` is how much
/// an item has to read, and each thread has an `S` of its own.
pub(crate) fn map<T: Send, S: Default, R: Send>(
    items: Vec<T>,
    jobs: Option<NonZeroUsize>,
    bytes: impl Fn(&T) -> u64,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let total = items.iter().map(&bytes).fold(0, u64::saturating_add);
    let threads = match (items.len() as u64).min(total / BYTES_WORTH_A_THREAD) {
        0 | 1 => 1,
        useful => {
            let jobs = jobs.or_else(|| thread::available_parallelism().ok());
            jobs.map_or(1, NonZeroUsize::get).min(useful.min(most_threads()) as usize)
        }
    };
    let queue = Mutex::new(Queue::new(items, bytes));
    let run = |thread: usize| {
        let next = || queue.lock().expect("no thread panics with the lock").next(thread);
        let mut state = S::default();
        std::iter::from_fn(next).map(|(index, item)| (index, work(&mut state, item))).collect()
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        let run = &run;
        // Where the system refuses a thread, the others do its share.
        let spawn = |thread| {
            let home = cores::current();
            let start = move || {
                cores::move_past(home, thread);
                run(thread)
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, start).ok()
        };
        let others: Vec<_> = (1..threads).map_while(spawn).collect();
        if !others.is_empty() {
            thread::yield_now();
        }
        let mut results: Vec<_> = run(0);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Under a cap on address space, more threads than this would leave none for the images.
fn most_threads() -> u64 {
    #[cfg(unix)]
    if let Some(cap) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        // A thread's stack, heap and buffers reserve about a third of this, used or not.
        const BYTES_A_THREAD: u64 = 256 << 20;
        return (cap / BYTES_A_THREAD).max(1);
    }
    u64::MAX
}

/// Items with their indices, largest first, so that no thread ends the run alone on the largest.
struct Queue<T> {
    huge: VecDeque<(usize, T)>,
    large: VecDeque<(usize, T)>,
    small: VecDeque<(usize, T)>,
}

impl<T> Queue<T> {
    fn new(items: Vec<T>, bytes: impl Fn(&T) -> u64) -> Self {
        let mut items: Vec<_> = items.into_iter().enumerate().collect();
        items.sort_by_cached_key(|(_, item)| Reverse(bytes(item)));
        let above = |limit| items.partition_point(|(_, item)| bytes(item) > limit);
        let (huge_end, large_end) = (above(HUGE_BYTES), above(LARGE_BYTES));
        let small = items.split_off(large_end).into();
        let large = items.split_off(huge_end).into();
        Self { huge: items.into(), large, small }
    }

    /// Only the first thread takes huge items, and only the first few take large ones.
    ///
    /// Every other thread starts from the small end. Its buffers stay small, and it does not wait
    /// for names or PTX on a thread that has the same source for another architecture.
    fn next(&mut self, thread: usize) -> Option<(usize, T)> {
        let barred = usize::from(thread > 0) + usize::from(thread >= THREADS_ON_LARGE);
        let queues = [&mut self.huge, &mut self.large, &mut self.small];
        let mut open = queues.into_iter().skip(barred);
        match thread % 2 {
            0 => open.find_map(VecDeque::pop_front),
            _ => open.rev().find_map(VecDeque::pop_back),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items() {
        let sizes: Vec<u64> = (0..200).map(|index| (index * 37 % 23) << 20).collect();
        for jobs in [1, 2, 7] {
            let results =
                map(sizes.clone(), NonZeroUsize::new(jobs), |size| *size, |(), size| size);
            assert_eq!(results, sizes);
        }
    }

    #[test]
    fn few_threads_take_large_items_and_one_takes_huge_ones() {
        let mut queue = Queue::new(vec![1, 90, 2, 100, 50], |size| size << 20);
        let taken = [0, 2, THREADS_ON_LARGE, 1, 1].map(|thread| queue.next(thread).unwrap().1);
        assert_eq!(taken, [100, 90, 2, 1, 50]);
        assert!(Queue::new(vec![300], |size| size << 20).next(1).is_none());
        assert!(Queue::new(vec![90], |size| size << 20).next(THREADS_ON_LARGE).is_none());
    }
}
