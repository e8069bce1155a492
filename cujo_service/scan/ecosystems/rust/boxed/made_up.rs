//! The part of a caller that makes up arguments and makes the call; compiled_calls.py says how it is started.
//!
//! Rust has no reflection. But with specialization `argument::<T>()` compiles for every type, so a call compiles
//! whatever its parameters are, and says at run time if one cannot be made.
#![feature(specialization)]
#![allow(warnings)]

use std::any::type_name;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::future::Future;
use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::panic::{catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake};
use std::time::{Duration, Instant, SystemTime};

pub type Text = String;
pub type Bytes = Vec<u8>;
pub type Stream = std::io::Cursor<Vec<u8>>;
pub type Texts = Vec<String>;
pub type Items = std::vec::IntoIter<String>;
pub type Failure = std::io::Error;
pub type Ready = std::future::Ready<String>;
pub type Hashing = std::collections::hash_map::RandomState;
pub type Hasher = std::collections::hash_map::DefaultHasher;
pub type Number = i32;

const MAX_DEPTH: u8 = 5;
const NO_ARGUMENTS: i32 = 113;
const SHORT_WAIT: Duration = Duration::from_millis(300);
const TEN_YEARS: i64 = 10 * 365 * 86_400;

/// A constructor is given the name of the type that is wanted, and where to write a value if it makes one.
pub type Constructor = fn(&str, *mut u8) -> bool;

static mut CALLS: Vec<(i32, fn())> = Vec::new();
static mut CONSTRUCTORS: Vec<(u8, Constructor)> = Vec::new();
static mut INPUT: String = String::new();
thread_local!(static DEPTH: Cell<u8> = Cell::new(0));

/// The panic that says that an argument could not be made.
struct Lacking;

/// Runs a statement before `main`, so that a private function can be listed from where it is visible.
#[macro_export]
macro_rules! at_start {
    ($action:expr) => {
        const _: () = {
            extern "C" fn ci_start() { $action }
            #[used]
            #[link_section = ".init_array"]
            static CI_START: extern "C" fn() = ci_start;
        };
    };
}

pub fn add_call(number: i32, call: fn()) {
    unsafe { CALLS.push((number, call)) }
}

/// Those of a lower rank are tried first.
pub fn add_constructor(rank: u8, constructor: Constructor) {
    unsafe { CONSTRUCTORS.push((rank, constructor)) }
}

/// Writes what `construct` returns to `place`, if that is the wanted type or wraps it.
pub fn deliver<T>(wanted: &str, place: *mut u8, construct: impl FnOnce() -> T) -> bool {
    T::holds(wanted) && construct().write_inner(wanted, place)
}

trait Wrapper: Sized {
    fn holds(wanted: &str) -> bool;
    fn write_inner(self, wanted: &str, place: *mut u8) -> bool;
}

impl<T> Wrapper for T {
    default fn holds(wanted: &str) -> bool { type_name::<T>() == wanted }
    default fn write_inner(self, _: &str, place: *mut u8) -> bool {
        unsafe { place.cast::<T>().write(self) };
        true
    }
}

impl<T> Wrapper for Option<T> {
    fn holds(wanted: &str) -> bool { T::holds(wanted) }
    fn write_inner(self, wanted: &str, place: *mut u8) -> bool { self.map_or(false, |it| it.write_inner(wanted, place)) }
}

impl<T, E> Wrapper for Result<T, E> {
    fn holds(wanted: &str) -> bool { T::holds(wanted) }
    fn write_inner(self, wanted: &str, place: *mut u8) -> bool { self.ok().write_inner(wanted, place) }
}

pub fn argument<T>(kind: char) -> T {
    made::<T>(kind).unwrap_or_else(|| resume_unwind(Box::new(Lacking)))
}

fn made<T>(kind: char) -> Option<T> {
    let depth = DEPTH.with(|depth| depth.replace(depth.get() + 1));
    let value = if depth < MAX_DEPTH { T::usual(kind).or_else(constructed) } else { None };
    DEPTH.with(|now| now.set(depth));
    value.or_else(T::by_default)
}

fn constructed<T>() -> Option<T> {
    let mut value = std::mem::MaybeUninit::<T>::uninit();
    run_constructors(type_name::<T>(), value.as_mut_ptr().cast()).then(|| unsafe { value.assume_init() })
}

fn run_constructors(wanted: &str, place: *mut u8) -> bool {
    // One that needs a value of its own type must not start itself again.
    thread_local!(static UNDER_WAY: std::cell::RefCell<Vec<String>> = Default::default());
    if UNDER_WAY.with(|names| names.borrow().iter().any(|name| name == wanted)) {
        return false;
    }
    UNDER_WAY.with(|names| names.borrow_mut().push(wanted.into()));
    let is_made = unsafe { CONSTRUCTORS.iter() }.any(|(_, construct)| catch_unwind(|| construct(wanted, place)).unwrap_or(false));
    UNDER_WAY.with(|names| names.borrow_mut().pop());
    is_made
}

fn text(kind: char) -> &'static str {
    unsafe { INPUT.split('\0') }.find_map(|entry| entry.strip_prefix(kind)).unwrap_or("sample")
}

fn leaked<'a, T>(value: T) -> &'a mut T {
    Box::leak(Box::new(value))
}

trait ByDefault: Sized {
    fn by_default() -> Option<Self>;
}

impl<T> ByDefault for T {
    default fn by_default() -> Option<T> { None }
}

impl<T: Default> ByDefault for T {
    fn by_default() -> Option<T> { Some(T::default()) }
}

trait Usual: Sized {
    fn usual(kind: char) -> Option<Self>;
}

impl<T> Usual for T {
    default fn usual(_: char) -> Option<T> { None }
}

macro_rules! usual {
    ($kind:ident; $([$($generics:tt)*] $made:ty = $value:expr;)*) => {
        $(impl<$($generics)*> Usual for $made { fn usual($kind: char) -> Option<Self> { Some($value) } })*
    };
}

// No live process has the id 2, and 1 is the supervisor's.
usual! { kind;
    [] u8 = 2; [] u16 = 2; [] u32 = 2; [] u64 = 2; [] u128 = 2; [] usize = 2; [] f32 = 2.0; [] f64 = 2.0;
    [] i8 = 2; [] i16 = 2; [] i32 = 2; [] i64 = 2; [] i128 = 2; [] isize = 2; [] bool = true; [] char = 's';
    [] String = text(kind).into();
    ['a] &'a str = text(kind);
    [] Box<str> = text(kind).into();
    ['a] std::borrow::Cow<'a, str> = text(kind).into();
    [] PathBuf = text(kind).into();
    ['a] &'a Path = Path::new(text(kind));
    [] std::ffi::OsString = text(kind).into();
    ['a] &'a std::ffi::OsStr = text(kind).as_ref();
    [] std::ffi::CString = std::ffi::CString::new(text(kind)).ok()?;
    ['a] &'a std::ffi::CStr = leaked(made::<std::ffi::CString>(kind)?).as_c_str();
    [] Duration = SHORT_WAIT;
    [] Instant = Instant::now();
    [] SystemTime = SystemTime::now();
    [] Ipv4Addr = Ipv4Addr::LOCALHOST;
    [] IpAddr = Ipv4Addr::LOCALHOST.into();
    [] SocketAddr = (Ipv4Addr::LOCALHOST, 2).into();
    [] std::fs::File = std::fs::File::options().read(true).write(true).open(text('p')).ok()?;
    [] Failure = Failure::new(std::io::ErrorKind::Other, text(kind));
    [] Items = made::<Texts>(kind)?.into_iter();
    [] Ready = std::future::ready(made(kind)?);
    [] Stream = Stream::new(text(kind).into());
    ['a] std::fmt::Arguments<'a> = format_args!("sample");
    ['a, 'b] &'a mut std::fmt::Formatter<'b> = unsafe { FORMATTER.cast::<std::fmt::Formatter>().as_mut()? };
    ['a] Context<'a> = Context::from_waker(leaked(Arc::new(Unpark(std::thread::current())).into()));
    ['a, T] &'a [T] = leaked(made::<Vec<T>>(kind)?);
    ['a, T] &'a mut [T] = leaked(made::<Vec<T>>(kind)?);
    [T] Box<[T]> = made::<Vec<T>>(kind)?.into();
    [T] Box<T> = Box::new(made(kind)?);
    [T] Arc<T> = Arc::new(made(kind)?);
    [T] std::rc::Rc<T> = std::rc::Rc::new(made(kind)?);
    [T] Mutex<T> = Mutex::new(made(kind)?);
    [T] std::sync::RwLock<T> = std::sync::RwLock::new(made(kind)?);
    [T] std::cell::RefCell<T> = std::cell::RefCell::new(made(kind)?);
    [P: std::ops::Deref] std::pin::Pin<P> = unsafe { std::pin::Pin::new_unchecked(made(kind)?) };
    [T] Option<T> = made(kind);
    [T, E] Result<T, E> = Ok(made(kind)?);
    [] std::num::NonZeroUsize = std::num::NonZeroUsize::new(2)?;
    [T] std::ptr::NonNull<T> = std::ptr::NonNull::new(made(kind)?)?;
    [T] *const T = made::<*mut T>(kind)?;
    [T] *mut T = leaked([0u128; 256]).as_mut_ptr().cast();
    [T] std::ops::Range<T> = made(kind)?..made(kind)?;
    [A, B] (A, B) = (made(kind)?, made(kind)?);
    [A, B, C] (A, B, C) = (made(kind)?, made(kind)?, made(kind)?);
    [T, const N: usize] [T; N] = (0..N).map(|_| made(kind)).collect::<Option<Vec<T>>>()?.try_into().ok()?;
    [V] HashMap<String, V> = made(kind).map(|value| (text(kind).into(), value)).into_iter().collect();
    [V] BTreeMap<String, V> = made(kind).map(|value| (text(kind).into(), value)).into_iter().collect();
}

impl<T> Usual for Vec<T> {
    default fn usual(kind: char) -> Option<Self> { Some(made(kind).into_iter().collect()) }
}

impl<'a, T> Usual for &'a T {
    default fn usual(kind: char) -> Option<Self> { Some(leaked(made(kind)?)) }
}

impl<'a, T> Usual for &'a mut T {
    default fn usual(kind: char) -> Option<Self> { Some(leaked(made(kind)?)) }
}

usual! { kind; [] Bytes = text(kind).into(); }

/// Only formatting something gives a `Formatter`, so every call is made from inside `fmt`.
static mut FORMATTER: *mut u8 = std::ptr::null_mut();

struct WithFormatter(fn());

impl std::fmt::Display for WithFormatter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        unsafe { FORMATTER = (formatter as *mut std::fmt::Formatter).cast() };
        Ok(self.0())
    }
}

struct Unpark(std::thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) { self.0.unpark() }
}

/// Runs a future or starts an iterator, since calling only makes those.
pub fn finish<T>(mut result: T) {
    result.run_future();
    result.take_items();
}

trait MayBeFuture {
    fn run_future(&mut self);
}

impl<T> MayBeFuture for T {
    default fn run_future(&mut self) {}
}

impl<T: Future> MayBeFuture for T {
    fn run_future(&mut self) {
        while unsafe { std::pin::Pin::new_unchecked(&mut *self) }.poll(&mut argument('t')).is_pending() {
            std::thread::park();
        }
    }
}

trait MayBeIterator {
    fn take_items(&mut self);
}

impl<T> MayBeIterator for T {
    default fn take_items(&mut self) {}
}

impl<T: Iterator> MayBeIterator for T {
    fn take_items(&mut self) { self.take(5).for_each(drop) }
}

#[repr(C)]
pub struct Time { seconds: i64, nanoseconds: i64 }

extern "C" {
    fn syscall(number: i64, ...) -> i64;
    fn raise(signal: i32) -> i32;
    fn _exit(code: i32) -> !;
}

const IS_X86: bool = cfg!(target_arch = "x86_64");
const SIGSTOP: i32 = 19;
static mut IS_LATER: bool = false;

// These three take the place of the C library's, which shortens `thread::sleep` and moves `SystemTime::now`.
#[no_mangle]
unsafe extern "C" fn nanosleep(wait: &Time, left: *mut Time) -> i32 {
    let nanoseconds = wait.seconds.saturating_mul(1_000_000_000).saturating_add(wait.nanoseconds).min(20_000_000);
    syscall(if IS_X86 { 35 } else { 101 }, &Time { seconds: 0, nanoseconds }, left) as i32
}

#[no_mangle]
unsafe extern "C" fn clock_nanosleep(_clock: i32, _flags: i32, wait: &Time, left: *mut Time) -> i32 {
    nanosleep(wait, left);
    0
}

#[no_mangle]
unsafe extern "C" fn clock_gettime(clock: i32, time: &mut Time) -> i32 {
    let failure = syscall(if IS_X86 { 228 } else { 113 }, clock as i64, time as *mut Time);
    time.seconds += if clock == 0 && IS_LATER { TEN_YEARS } else { 0 };
    failure as i32
}

#[no_mangle]
unsafe extern "C" fn main() -> i32 {
    IS_LATER = std::env::var("CI_WORLD").map_or(false, |world| world == "later");
    std::io::stdin().read_to_string(&mut INPUT);
    CONSTRUCTORS.sort_by_key(|(rank, _)| *rank);
    let wanted = std::env::var("CI_CALL").ok().and_then(|number| number.parse().ok());
    if let Some((_, call)) = CALLS.iter().find(|(number, _)| Some(*number) == wanted) {
        if catch_unwind(|| WithFormatter(*call).to_string()).map_or_else(|panic| panic.is::<Lacking>(), |_| false) {
            _exit(NO_ARGUMENTS);
        }
    }
    if std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count) > 1 {
        raise(SIGSTOP);
        loop { std::thread::park() } // the pool ends it when the other threads are gone, or parked too
    }
    0
}
