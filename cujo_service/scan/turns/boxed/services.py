"""Starts the servers in ORDERS, runs the script COMMAND, and stops them.

python services.py ORDERS COMMAND
"""

import contextlib
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

PATIENCE = 90  # seconds for a server to start or stop
CANNOT_START = 125


class StartError(Exception):
    pass


class Server:
    program = ""
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self, order: dict[str, Any], orders: dict[str, Any]) -> None:
        self.order = order
        self.port: int = order["ports"][0]
        self.checkout = Path(orders["checkout"])
        self.keep_data: bool = orders["keep_data"]
        self.is_trial: bool = orders["is_trial"]
        self.home = Path(orders["root"], f"{order['tool']}-{self.port}")
        self.data = self.home / ("data" if self.keep_data else "copy")
        self.log = self.home / "log"
        path = os.pathsep.join([*order["folders"], os.environ["PATH"]])
        self.env = {"PATH": path, "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        is_new = not (self.home / "data").exists()
        self.home.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")
        if is_new:
            self.data.mkdir(mode=0o700)
            self.create()
        elif not self.keep_data:
            shutil.rmtree(self.data, ignore_errors=True)
            shutil.copytree(self.home / "data", self.data)
        self.process = self.spawn(self.program, *self.arguments())
        deadline = time.monotonic() + PATIENCE
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise StartError(f"{self.program} did not start")
            time.sleep(0.02)
        if is_new:
            self.add_user()
        for port in self.order["ports"][1:]:
            listener = socket.create_server(("127.0.0.1", port))
            threading.Thread(target=relay, args=(listener, self.port), daemon=True).start()

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(self.stop_signal if self.keep_data else self.kill_signal)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(PATIENCE)
        if not self.keep_data:
            shutil.rmtree(self.data, ignore_errors=True)

    def spawn(self, *words: str) -> "subprocess.Popen[bytes]":
        with self.log.open("ab") as log:
            return subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.home,
                env=self.env,
                start_new_session=True,
            )

    def call(self, *words: str, given: str = "") -> None:
        process = self.spawn(*words)
        process.communicate(given.encode())
        if process.returncode:
            raise StartError(f"{words[0]} failed")

    def create(self) -> None:
        """Fill the empty data folder."""

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def add_user(self) -> None:
        """For a server that takes its users only while it runs."""


class PostgreSQL(Server):
    program = "postgres"
    stop_signal = signal.SIGINT
    kill_signal = signal.SIGQUIT

    def create(self) -> None:
        user, password = self.order["user"] or "postgres", self.order["password"]
        options = [f"--username={user}", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        if password:
            (self.home / "password").write_text(password)
            options += ["--pwfile=password", "--auth-host=scram-sha-256"]
        self.call("initdb", *options, str(self.data))
        settings = [
            *("fsync = off", "unix_socket_directories = '/tmp'", "dynamic_shared_memory_type = mmap"),
            *("wal_level = logical", "max_prepared_transactions = 100"),
        ]
        if self.order["tls"] and shutil.which("openssl", path=self.env["PATH"]):
            request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
            self.call(*request.split(), "-keyout", f"{self.data}/server.key", "-out", f"{self.data}/server.crt")
            settings.append("ssl = on")
        with (self.data / "postgresql.conf").open("a") as file:
            file.write("\n".join(settings) + "\n")
        if (rules := self.checkout / self.order["access_rules"]).is_file():
            shutil.copyfile(rules, self.data / "pg_hba.conf")
        if (database := self.order["database"] or user) != "postgres":
            quoted = database.replace('"', '""')
            self.call("postgres", "--single", "-D", str(self.data), "postgres", given=f'CREATE DATABASE "{quoted}"\n')

    def arguments(self) -> list[str]:
        return ["-D", str(self.data), "-p", str(self.port), "-h", "localhost"]

    def is_ready(self) -> bool:
        """It listens before it is ready, and says which in this file."""
        with contextlib.suppress(OSError):
            return "ready" in (self.data / "postmaster.pid").read_text().split()
        return False


class MySQL(Server):
    program = "mysqld"

    def create(self) -> None:
        if os.path.isdir(self.order["empty_data"]):
            shutil.copytree(self.order["empty_data"], self.data, dirs_exist_ok=True)
        else:
            no_keys = "--loose-caching-sha2-password-auto-generate-rsa-keys=0"
            self.call("mysqld", *self.options(), "--initialize-insecure", no_keys)
        if shutil.which("openssl", path=self.env["PATH"]):
            self.make_keys()

    def make_keys(self) -> None:
        """A client sends a password only by TLS, or under the server's key. The server takes seconds to make these."""
        key, certificate = f"{self.data}/server-key.pem", f"{self.data}/server-cert.pem"
        request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost"
        self.call(*request.split(), "-keyout", key, "-out", certificate)
        self.call("openssl", "rsa", "-in", key, "-pubout", "-out", f"{self.data}/public_key.pem")
        shutil.copy(key, self.data / "private_key.pem")
        shutil.copy(certificate, self.data / "ca.pem")

    def options(self) -> list[str]:
        quick = "innodb-flush-method=nosync innodb-flush-log-at-trx-commit=0 innodb-doublewrite=0 skip-log-bin mysqlx=0"
        small = "innodb-redo-log-capacity=16M auto-generate-certs=0 sha256-password-auto-generate-rsa-keys=0"
        return ["--no-defaults", f"--datadir={self.data}", *(f"--loose-{each}" for each in f"{quick} {small}".split())]

    def arguments(self) -> list[str]:
        name = "mysql" if self.port == 3306 else f"mysql-{self.port}"
        options = [*self.options(), f"--port={self.port}", f"--socket=/tmp/{name}.sock", "--bind-address=127.0.0.1"]
        return options + self.changed_settings()

    def changed_settings(self) -> list[str]:
        with contextlib.suppress(OSError):
            return (self.home / "settings").read_text().splitlines()
        return []

    def stop(self) -> None:
        """What a set-up step changed with `SET GLOBAL` has to outlast this server."""
        if self.is_trial:  # `add_user` has flushed all that it did, and a clean stop takes a second
            self.stop_signal = self.kill_signal
        elif self.keep_data and self.process:
            query = (
                "SELECT CONCAT('--loose-', variable_name, '=', variable_value) FROM global_variables"
                " JOIN variables_info USING (variable_name) WHERE variable_source = 'DYNAMIC'"
            )
            login = ["-h127.0.0.1", f"-P{self.port}", "-uroot", f"--password={self.order['root_password']}"]
            with contextlib.suppress(OSError), (self.home / "settings").open("ab") as settings:
                words = ["mysql", "--no-defaults", *login, "-NBre", query, "performance_schema"]
                subprocess.call(words, stdout=settings, stderr=subprocess.DEVNULL, env=self.env)
        super().stop()

    def add_user(self) -> None:
        """The client stops at a statement that fails. The server would pass over one in its `--init-file`."""
        login = ["-h127.0.0.1", f"-P{self.port}", "-uroot"]
        script = "".join(f"{line};\n" for line in (*self.statements(), "FLUSH ENGINE LOGS"))
        self.call("mysql", "--no-defaults", "--binary-mode", *login, given=script)

    def statements(self) -> list[str]:
        """As the usual image has them: root, one database, and a user who may use it."""
        user, password, root = (self.quoted(self.order[key]) for key in ("user", "password", "root_password"))
        lines = [f"ALTER USER 'root'@'localhost' IDENTIFIED BY {root}"]
        database = "`{}`".format(self.order["database"].replace("`", "``"))
        if self.order["database"]:
            lines.append(f"CREATE DATABASE IF NOT EXISTS {database}")
        if self.order["user"] not in ("", "root"):
            lines.append(f"CREATE USER {user}@'%' IDENTIFIED BY {password}")
            lines.append(f"GRANT ALL ON {database if self.order['database'] else '*'}.* TO {user}@'%'")
        return lines

    @staticmethod
    def quoted(text: str) -> str:
        return "'{}'".format(text.replace("\\", "\\\\").replace("'", "''"))

    def is_ready(self) -> bool:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as connection:
            return bool(connection.recv(1))
        return False


class Redis(Server):
    program = "redis-server"

    def arguments(self) -> list[str]:
        login = ["--requirepass", self.order["password"]] if self.order["password"] else []
        return ["--port", str(self.port), "--dir", str(self.data), *login]


class Valkey(Redis):
    program = "valkey-server"


class MongoDB(Server):
    program = "mongod"

    def arguments(self) -> list[str]:
        return ["--dbpath", str(self.data), "--port", str(self.port), "--bind_ip", "127.0.0.1", "--nounixsocket"]

    def add_user(self) -> None:
        """The server comes with no shell, so this is said in its wire protocol."""
        if not self.order["user"]:
            return
        command = {"createUser": self.order["user"], "pwd": self.order["password"], "roles": ["root"], "$db": "admin"}
        message = bytes(5) + self.document(command)
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as connection:
            connection.sendall(struct.pack("<4i", 16 + len(message), 1, 0, 2013) + message)
            if b"errmsg" in connection.recv(4096):
                raise StartError("mongod refused the user")

    def document(self, fields: dict[str, Any]) -> bytes:
        body = b""
        for name, value in fields.items():
            if isinstance(value, list):
                items = {str(number): each for number, each in enumerate(value)}
                body += b"\x04" + name.encode() + b"\0" + self.document(items)
            else:
                text = value.encode() + b"\0"
                body += b"\x02" + name.encode() + b"\0" + struct.pack("<i", len(text)) + text
        return struct.pack("<i", len(body) + 5) + body + b"\0"


SERVERS = {"postgresql": PostgreSQL, "mysql": MySQL, "redis": Redis, "valkey": Valkey, "mongodb": MongoDB}


def relay(listener: socket.socket, port: int) -> None:
    """A container answers at its own port and at the one that it is mapped to."""
    while True:
        client, _ = listener.accept()
        with contextlib.suppress(OSError):
            server = socket.create_connection(("127.0.0.1", port))
            for ends in ((client, server), (server, client)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=copy, args=ends, daemon=True).start()


def copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while piece := source.recv(2**16):
            sink.sendall(piece)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def main(orders_file: str, command_file: str) -> int:
    orders = json.loads(Path(orders_file).read_text())
    servers = [SERVERS[order["tool"]](order, orders) for order in orders["services"]]
    with ThreadPoolExecutor(len(servers)) as pool:
        try:
            for server, starting in [(each, pool.submit(each.start)) for each in servers]:
                if error := starting.exception():
                    print(server.log.read_text(errors="replace")[-2_000:], error, sep="\n")
                    return CANNOT_START
            code = subprocess.call(["bash", "-c", f"trap : EXIT; {Path(command_file).read_text()}"])
            return code if code >= 0 else 128 - code
        finally:
            list(pool.map(lambda server: server.stop(), servers))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
