# Uses Unix sockets in ways that Node cannot. The first argument names the function to run.
import ctypes, errno, os, signal, socket, struct, sys, tempfile, threading

HOME = os.environ["HOME"]
CLOSED, ALLOWED = f"{HOME}/closed.sock", f"{HOME}/allowed.sock"
TRIES = 500
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
IO_URING_SETUP, SECCOMP = 425, 317 if os.uname().machine == "x86_64" else 277
EXIT_THREAD = 60 if os.uname().machine == "x86_64" else 93
PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS, SET_MODE_FILTER, NEW_LISTENER = 4, 38, 1, 8
libc = ctypes.CDLL(None, use_errno=True)


def unix():
    return socket.socket(socket.AF_UNIX)


def outcome(address, family=socket.AF_UNIX):
    with socket.socket(family) as client:
        return errno.errorcode.get(client.connect_ex(address), "connected")


def wait_for_service():
    open(f"{HOME}/signs/waiting", "w").close()
    while not os.path.exists(CLOSED):
        pass


def try_often(path):
    for _ in range(TRIES):
        outcome(path)
    print("tried")


def make_own_mounts():
    assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
    assert libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) == 0


def waiting():
    wait_for_service()
    try_often(CLOSED)


def with_own_mounts():
    make_own_mounts()
    waiting()


def at_an_allowed_path():
    make_own_mounts()
    wait_for_service()
    assert libc.mount(CLOSED.encode(), ALLOWED.encode(), None, MS_BIND, None) == 0
    try_often(ALLOWED)


def through_a_link_into_proc():
    """Outside, each name in the allowed folder leads to one of the supervisor's descriptors. Inside, it is the socket."""
    wait_for_service()
    names = {number: f"{HOME}/signs/{number}" for number in range(100)}
    for number, name in names.items():
        os.symlink(f"/proc/self/fd/{number}", name)
    ids = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    make_own_mounts()
    for name, text in ids.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    assert libc.mount(b"tmpfs", f"{HOME}/signs".encode(), b"tmpfs", 0, None) == 0
    for name in names.values():
        open(name, "w").close()
        assert libc.mount(CLOSED.encode(), name.encode(), None, MS_BIND, None) == 0
        outcome(name)
    print("tried")


def address_of(path):
    return struct.pack("H108s", socket.AF_UNIX, path.encode())


def race(change, connect):
    def keep_changing():
        while True:
            change()

    sys.setswitchinterval(1e-5)
    threading.Thread(target=keep_changing, daemon=True).start()
    wait_for_service()
    for _ in range(TRIES):
        connect()
    print("tried", flush=True)
    os._exit(0)


def swapping_the_address():
    address = ctypes.create_string_buffer(110)

    def change():
        for path in ("\0nothing", CLOSED):
            ctypes.memmove(address, address_of(path), 110)

    def connect():
        with unix() as client:
            libc.connect(client.fileno(), address, 110)

    race(change, connect)


def swapping_the_socket():
    sockets, number = [socket.socket(), unix()], os.dup(1)

    def change():
        for each in sockets:
            os.dup2(each.fileno(), number)

    race(change, lambda: libc.connect(number, address_of(CLOSED), 110))


def failure(action):
    try:
        action()
    except OSError as error:
        return errno.errorcode[error.errno]


def datagrams():
    wait_for_service()
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        failure(lambda: socket.socket(socket.AF_UNIX, kind).sendto(b"from the sandbox", CLOSED))
        ends = socket.socketpair(socket.AF_UNIX, kind)
        failure(lambda: ends[0].sendmsg([b"from the sandbox"], [], 0, CLOSED))
    libc.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120))
    print("io_uring", errno.errorcode.get(ctypes.get_errno()))
    print("vsock", failure(lambda: socket.socket(socket.AF_VSOCK)))
    print("filters held", os.popen("ls -l /proc/[0-9]*/fd 2>/dev/null").read().count("seccomp"))


def under_a_supervisor():
    """Runs the other arguments under a filter that allows everything, and whose supervisor's descriptor stays open."""
    allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    program = struct.pack("HP", 1, ctypes.addressof(allow))
    os.set_inheritable(libc.syscall(SECCOMP, SET_MODE_FILTER, NEW_LISTENER, program), True)
    sys.exit(os.spawnv(os.P_WAIT, sys.argv[2], sys.argv[2:]))


def listening(address, family=socket.AF_UNIX, backlog=8):
    server = socket.socket(family)
    server.bind(address)
    server.listen(backlog)
    return server


def own():
    print("allowed", outcome(ALLOWED))
    folder = tempfile.mkdtemp()
    abstract = f"\0{folder}"
    os.chdir(folder)
    os.mkdir("deep")
    servers = [listening(name) for name in ("plain", "deep/first", abstract, b"\xff")]
    os.rename("deep/first", "deep/renamed")
    os.symlink(f"{folder}/plain", "link")
    listening("ended").close()
    for name in (f"{folder}/plain", "deep/../plain", "deep/renamed", "link", abstract, b"\xff", "ended", "missing"):
        print(repr(name).replace(folder, ""), outcome(name))
    print("open folder", outcome(f"/proc/self/fd/{os.open('deep', os.O_PATH)}/renamed"))

    tcp = listening(("127.0.0.1", 0), socket.AF_INET)
    address = tcp.getsockname()
    print("tcp", outcome(address, socket.AF_INET), tcp.close(), outcome(address, socket.AF_INET))

    full, first, second = listening("full", backlog=0), unix(), unix()
    first.connect("full")
    thread = threading.Thread(target=second.connect, args=["full"])
    thread.start()
    print("beside one that waits", outcome("plain"))
    full.accept()
    thread.join()
    peer = full.accept()[0].getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    print("waited", second.getpeername(), os.get_blocking(second.fileno()), struct.unpack("3I", peer)[1] == os.getuid())

    one, other = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    one.send(b"a"), one.send(b"b")
    print("pair", other.recv(9), other.recv(9), one.get_inheritable())

    # ssh-agent forbids others to read its memory, and a browser makes a network of its own.
    libc.prctl(PR_SET_DUMPABLE, 0)
    print("unreadable", outcome("plain"), flush=True)
    if os.fork() == 0:
        assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0
        servers.append(listening("nested"))
        print("nested", outcome("nested"), flush=True)
        os._exit(0)
    os.wait()


def cut_short():
    """Connections to a server whose queue is full."""
    os.chdir(tempfile.mkdtemp())
    for family, name in ((socket.AF_UNIX, "full"), (socket.AF_INET, ("127.0.0.1", 0))):
        server, first, limited = listening(name, family, backlog=0), socket.socket(family), socket.socket(family)
        first.connect(server.getsockname())
        limited.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 20_000))
        print("time limit", errno.errorcode[limited.connect_ex(server.getsockname())])

    server, first, second = listening("other", backlog=0), unix(), unix()
    first.connect("other")
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    print("signal", libc.connect(second.fileno(), address_of("other"), 110), errno.errorcode[ctypes.get_errno()])

    # With SA_RESTART the call goes on. The server makes room once the handler has run.
    handled, wakeup = os.pipe2(0)
    os.set_blocking(wakeup, False)
    signal.siginterrupt(signal.SIGALRM, False)
    threading.Thread(target=lambda: (os.read(handled, 1), server.accept())).start()
    signal.set_wakeup_fd(wakeup)
    print("restarted", libc.connect(second.fileno(), address_of("other"), 110))
    signal.setitimer(signal.ITIMER_REAL, 0)


def beside_many_that_ended():
    os.chdir(tempfile.mkdtemp())
    with listening("first"):
        for number in range(2100):
            listening(str(number)).close()
        print(outcome("first"))


def after_the_main_thread():
    def connect():
        while "zombie" not in open(f"/proc/{os.getpid()}/status").read():
            pass
        print(outcome(ALLOWED), flush=True)
        os._exit(0)

    threading.Thread(target=connect).start()
    libc.syscall(EXIT_THREAD, 0)


globals()[sys.argv[1]]()
