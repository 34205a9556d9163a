"""MediaWiki, DokuWiki, WordPress, cgit and gitweb from Debian's packages, each under Apache in a sub-folder."""

import errno
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from support.apache import apache
from support.site import picture

USER, PASSWORD = "keeper", "only-on-loopback-77"
PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"

_PHP = """
LoadModule php_module {module}
AddType image/svg+xml .svg
AddType image/png .png
AddType text/javascript .js
AddType application/pdf .pdf
DirectoryIndex index.php
AccessFileName .none
<FilesMatch "\\.php$">
SetHandler application/x-httpd-php
</FilesMatch>
php_value session.save_path ${{ROOT}}/www
"""


def installed(package, pattern):
    found = sorted(Path("/usr").glob(pattern))
    if not found:
        raise FileNotFoundError(errno.ENOENT, "not installed", package)
    return found[-1]


def run(*command, stdin="", **variables):
    done = subprocess.run(
        list(map(str, command)), input=stdin, text=True, capture_output=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def share(server):
    """Started as root, Apache runs programs as nobody, who must be able to change what we have made."""
    subprocess.run(["chmod", "-fR", "a+rwX", server.root / "www"], check=False)


def php_server(config, modules):
    module = installed("libapache2-mod-php", "lib/apache2/modules/libphp*.so")
    return apache({"about.txt": "not the program's"}, _PHP.format(module=module) + config, modules, mpm="prefork")


def next_second():
    """These programs date an edit to the second."""
    time.sleep(1.01 - time.time() % 1)


class MediaWiki:
    """A German wiki with its code in /kunde/w/. `articles` is what an article's path starts with."""

    def __init__(self, server, articles):
        self.server, self.home = server, installed("mediawiki", "share/mediawiki")
        self.data = server.root / "www/data"
        self.url = f"http://{server.host}{articles}"
        self.login = [
            f"Login: http://{server.host}/kunde/w/index.php?title=Spezial:Anmelden",
            f"Login-Field: wpName={USER}",
            f"Login-Field: wpPassword={PASSWORD}",
        ]
        (self.data / "images").mkdir(parents=True)
        places = f"--dbpath={self.data}", f"--confpath={self.data}", f"--server=http://{server.host}"
        skins = "--skins=Vector,Timeless,MonoBook,MinervaNeue"
        options = "--dbtype=sqlite", "--lang=de", "--scriptpath=/kunde/w", f"--pass={PASSWORD}"
        self.maintain("install", *places, skins, *options, "Kunde", USER)
        self.configure(
            wgArticlePath=f"{articles}$1",
            wgUploadDirectory=str(self.data / "images"),
            wgCacheDirectory=False,
            wgEnableUploads=True,
            wgFileExtensions=["png", "pdf"],
            wgUseImageMagick=False,
            wgPingback=False,
            wgJobRunRate=0,
        )

    def configure(self, **settings):
        with (self.data / "LocalSettings.php").open("a") as file:
            for name, value in settings.items():
                file.write(f"${name} = json_decode('{json.dumps(value)}', true);\n")

    def maintain(self, script, *arguments, stdin=""):
        settings = str(self.data / "LocalSettings.php")
        run("php", self.home / f"maintenance/{script}.php", *arguments, stdin=stdin, MW_CONFIG_FILE=settings)
        share(self.server)

    def upload(self, files):
        folder = self.data / "uploads"
        folder.mkdir()
        for name, data in files.items():
            (folder / name).write_bytes(data)
        self.maintain("importImages", folder)

    def write(self, pages):
        next_second()
        for title, text in pages.items():
            self.maintain("edit", "--user", USER, title, stdin=text)
        self.maintain("runJobs")


@contextmanager
def mediawiki(articles):
    home = installed("mediawiki", "share/mediawiki")
    config = f"""
        SetEnv MW_CONFIG_FILE ${{ROOT}}/www/data/LocalSettings.php
        php_value opcache.revalidate_freq 0
        Alias /kunde/w/images ${{ROOT}}/www/data/images
        Alias /kunde/w {home}
        Alias /kunde/artikel {home}/index.php
    """
    with php_server(config, "alias env") as server:
        yield MediaWiki(server, articles)


class DokuWiki:
    """A French wiki in /carnet/, whose start page is `accueil`. With `path_info`, its addresses have slashes."""

    def __init__(self, server, path_info, private):
        self.server, self.code = server, server.root / "www/carnet"
        self.url = f"http://{server.host}/carnet/"
        self.login = [f"Login: {self.url}doku.php?do=login", f"Login-Field: u={USER}", f"Login-Field: p={PASSWORD}"]
        # Debian's preload.php would read the configuration of the whole machine.
        left_out = shutil.ignore_patterns("preload.php", ".htaccess", "htaccess", "*.auth.php", "local.php")
        shutil.copytree(installed("dokuwiki", "share/dokuwiki"), self.code, ignore=left_out)
        shutil.copytree("/etc/dokuwiki", self.code / "conf", ignore=left_out)
        for folder in "pages attic media media_attic media_meta meta cache index locks tmp log".split():
            (self.code / "data" / folder).mkdir(parents=True)
        settings = {"savedir": str(self.code / "data"), "lang": "fr", "start": "accueil", "useacl": 1, "updatecheck": 0}
        settings |= {"dnslookups": 0, "userewrite": 2 * path_info, "useslash": int(path_info)}
        (self.code / "conf/local.php").write_text(f"<?php $conf = json_decode('{json.dumps(settings)}', true) + $conf;")
        (self.code / "conf/acl.auth.php").write_text(f"* @user 2\n* @ALL {int(not private)}\n")
        password = run("php", "-r", f"echo password_hash('{PASSWORD}', PASSWORD_BCRYPT);")
        (self.code / "conf/users.auth.php").write_text(f"{USER}:{password}:Keeper:keeper@example.invalid:user\n")

    def upload(self, files):
        for name, data in files.items():
            (self.code / "data/media" / name).write_bytes(data)

    def write(self, pages):
        """An empty text deletes the page."""
        next_second()
        for name, text in pages.items():
            source = self.code / "data/tmp/page.txt"
            source.write_text(text)
            run("php", self.code / "bin/dwpage.php", "--user", USER, "commit", "-m", "edit", source, name)
        share(self.server)


@contextmanager
def dokuwiki(*, path_info, private):
    with php_server("", "") as server:
        yield DokuWiki(server, path_info, private)


class WordPress:
    """A blog in /blog/. Its `structure` is that of its permalinks."""

    def __init__(self, server, socket, structure, theme):
        self.server, self.code = server, server.root / "www/blog"
        self.url = f"http://{server.host}/blog/"
        shutil.copytree(installed("wordpress", "share/wordpress"), self.code, ignore=shutil.ignore_patterns(".ht*"))
        constants = {"DB_NAME": "test", "DB_USER": "root", "DB_PASSWORD": "", "DB_HOST": f"localhost:{socket}"}
        constants |= {"WP_HOME": self.url[:-1], "WP_SITEURL": self.url[:-1], "WP_DEFAULT_THEME": theme}
        constants |= {"WP_HTTP_BLOCK_EXTERNAL": True, "DISABLE_WP_CRON": True}
        lines = [f"define('{name}', json_decode('{json.dumps(value)}'));" for name, value in constants.items()]
        lines += ["$table_prefix = 'wp_';", "require_once ABSPATH . 'wp-settings.php';"]
        (self.code / "wp-config.php").write_text("\n".join(["<?php", *lines]))
        self.call(
            "function wp_new_blog_notification() {} require ABSPATH . 'wp-admin/includes/upgrade.php';"
            f"wp_install('Blog', '{USER}', 'keeper@example.invalid', true, '', '{PASSWORD}');"
            f"update_option('show_avatars', 0); update_option('permalink_structure', '{structure}');"
            "update_option('posts_per_page', 3); delete_option('rewrite_rules');",
            first="define('WP_INSTALLING', true);",
        )

    def call(self, code, first=""):
        host = f"$_SERVER['HTTP_HOST'] = '{self.server.host}';"
        printed = run("php", stdin=f"<?php {first} {host} require '{self.code}/wp-load.php'; {code}")
        share(self.server)
        return printed

    def upload(self, files):
        (self.code / "wp-content/uploads").mkdir(exist_ok=True)
        for name, data in files.items():
            (self.code / "wp-content/uploads" / name).write_bytes(data)

    def write(self, posts):
        """Takes the fields of each post, which replace those of an existing one if they have its `ID`."""
        next_second()
        save = "isset($post['ID']) ? wp_update_post($post) : wp_insert_post($post + ['post_status' => 'publish'])"
        code = f"wp_set_current_user(1); foreach (json_decode('{json.dumps(posts)}', true) as $post) echo {save}, ' ';"
        return [int(number) for number in self.call(code).split()]


@contextmanager
def _database(folder):
    options = ["--no-defaults", f"--datadir={folder}/db", f"--user={os.getuid()}", "--innodb-log-file-size=4M"]
    run("mariadb-install-db", *options, "--auth-root-authentication-method=normal")
    socket = folder / "socket"
    server = [installed("mariadb-install-db", "sbin/mariadbd"), *options, "--skip-networking", f"--socket={socket}"]
    with subprocess.Popen(server, stderr=subprocess.DEVNULL) as process:
        try:
            while not socket.exists():
                assert process.poll() is None, "MariaDB did not start"
                time.sleep(0.05)
            yield socket
        finally:
            process.kill()


@contextmanager
def wordpress(structure, theme):
    config = "<Location /blog/>\nFallbackResource /blog/index.php\n</Location>"
    with php_server(config, "") as server, _database(server.root) as socket:
        yield WordPress(server, socket, structure, theme)


class Repository:
    """A git repository, which cgit shows at /cgit/ and gitweb at /gitweb/."""

    def __init__(self, server):
        self.server, self.work = server, server.root / "www/git/work"
        self.url = f"http://{server.host}"
        self.work.mkdir(parents=True)
        self.git("init", "-b", "main")
        server.put("git/cgitrc", f"virtual-root=/cgit/\nsnapshots=zip\nrepo.url=tool\nrepo.path={self.work}/.git\n")
        server.put("git/gitweb.conf", f"our $projectroot = '{self.work.parent}';\n")
        server.put("git/.gitconfig", "[safe]\ndirectory = *\n")

    def git(self, *arguments):
        return run("git", "-C", self.work, "-c", "user.name=K", "-c", "user.email=k@example.invalid", *arguments)

    def commit(self, name, text):
        (self.work / name).parent.mkdir(parents=True, exist_ok=True)
        (self.work / name).write_text(text)
        self.git("add", name)
        self.git("commit", "-m", f"Write {name}")
        share(self.server)
        return self.git("rev-parse", "HEAD").strip()


@contextmanager
def repository():
    config = f"""
        SetEnv HOME ${{ROOT}}/www/git
        SetEnv CGIT_CONFIG ${{ROOT}}/www/git/cgitrc
        SetEnv GITWEB_CONFIG ${{ROOT}}/www/git/gitweb.conf
        AliasMatch ^/(cgit\\.(?:css|png))$ /usr/share/cgit/$1
        Alias /gitweb/static /usr/share/gitweb/static
        ScriptAlias /cgit/ {installed("cgit", "lib/cgit/cgit.cgi")}/
        ScriptAlias /gitweb/index.cgi {installed("gitweb", "share/gitweb/gitweb.cgi")}
    """
    with apache({"about.txt": "not the program's"}, config, "alias env cgi", mpm="prefork") as server:
        yield Repository(server)


FILES = {"tafel.png": picture(200, 30, 30, size=400), "heft.pdf": PDF}
