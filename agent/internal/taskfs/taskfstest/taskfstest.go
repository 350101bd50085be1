// Package taskfstest lays out an allocation's folder for tests.
package taskfstest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/driver"
)

// Dirs returns the folders of a task "web". Beside it is a task "db" with the file
// secrets/password, and beside the allocation's folder is the file outside/secret.
func Dirs(t testing.TB) driver.Dirs {
	t.Helper()
	base := t.TempDir()
	at := func(name string) string { return filepath.Join(base, "id", name) }
	dirs := driver.Dirs{
		Alloc: at(""), Shared: at("alloc"), Task: at("web"),
		Local: at("web/local"), Secrets: at("web/secrets"), Tmp: at("web/tmp"),
	}
	for _, dir := range []string{dirs.Shared, dirs.Local, dirs.Secrets, dirs.Tmp} {
		must.NoError(t, os.MkdirAll(dir, 0o755))
	}
	Write(t, at("db/secrets/password"), "of db")
	Write(t, at("../outside/secret"), "of the node")
	return dirs
}

// Write makes a file, and the folders that it needs.
func Write(t testing.TB, path, content string) {
	t.Helper()
	must.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// Read returns a file's content.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must.NoError(t, err)
	return string(data)
}

// Stat describes a file, or a link itself.
func Stat(t testing.TB, path ...string) os.FileInfo {
	t.Helper()
	info, err := os.Lstat(filepath.Join(path...))
	must.NoError(t, err)
	return info
}

// List returns the names in a folder, in order.
func List(t testing.TB, path ...string) []string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(path...))
	must.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
