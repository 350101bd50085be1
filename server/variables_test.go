package server_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

const secretText = "correct-horse-battery-staple"

func variableAt(path string) structs.Variable {
	info := structs.VariableInfo{VariableKey: structs.VariableKey{Path: path}}
	return structs.Variable{VariableInfo: info, Items: map[string]string{"name-of-" + secretText: secretText}}
}

func (r *rig) putVariable(path string) structs.VariableInfo {
	r.t.Helper()
	info, err := r.PutVariable(r.t.Context(), variableAt(path), structs.WriteOptions{})
	must.NoError(r.t, err)
	return info
}

func (r *rig) mustReadVariable(path string) {
	r.t.Helper()
	variable, _, err := r.Variable(r.t.Context(), structs.VariableKey{Path: path}, structs.Wait{})
	must.NoError(r.t, err)
	must.Eq(r.t, variableAt(path).Items, variable.Items)
}

func TestANamespaceAndItsVariables(t *testing.T) {
	r, variable := start(t, server.Config{}), variableAt("db")
	variable.Namespace = "team"
	_, err := r.PutVariable(t.Context(), variable, structs.WriteOptions{})
	must.ErrorContains(t, err, `namespace "team" does not exist`)

	r.accepted(r.PutNamespace(t.Context(), structs.Namespace{Name: "team"}))
	_, err = r.PutVariable(t.Context(), variable, structs.WriteOptions{})
	must.NoError(t, err)
	_, err = r.DeleteNamespace(t.Context(), "team")
	must.ErrorContains(t, err, `has the variable "db"`)

	r.accepted(r.DeleteVariable(t.Context(), variable.VariableKey, structs.WriteOptions{}))
	r.accepted(r.DeleteNamespace(t.Context(), "team"))
}

func TestNoPlainTextReachesTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, server.Config{DataDir: t.TempDir(), SnapshotBytes: 20_000})
		r.putVariable("in-a-snapshot")
		r.fill()
		r.putVariable("in-the-log")
		must.SliceNotEmpty(t, snapshotsIn(t, r.config.DataDir))

		r = r.restart()
		r.mustReadVariable("in-a-snapshot")
		r.mustReadVariable("in-the-log")
		for variable := range r.state().Variables(structs.VariableKey{Namespace: "*"}) { // Snapshots are compressed, which could hide it.
			must.False(t, bytes.Contains(variable.Sealed, []byte(secretText)))
		}
		must.SliceNotEmpty(t, filesHolding(t, r.config.DataDir, "in-the-log"))
		must.SliceEmpty(t, filesHolding(t, r.config.DataDir, secretText))
		if runtime.GOOS != "windows" {
			must.FileMode(t, filepath.Join(r.config.DataDir, "keyring.json"), 0o600)
		}
	})
}

func filesHolding(t *testing.T, dir, text string) (paths []string) {
	must.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestALostKeyringIsNamedAndNotReplaced(t *testing.T) {
	var log bytes.Buffer
	r := start(t, server.Config{DataDir: t.TempDir(), Logger: hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Error})})
	info, path := r.putVariable("db"), filepath.Join(r.config.DataDir, "keyring.json")
	must.NoError(t, os.Rename(path, path+".away"))

	r = r.restart()
	_, _, err := r.Variable(t.Context(), info.VariableKey, structs.Wait{})
	must.ErrorContains(t, err, path+" lacks key")
	_, err = r.PutVariable(t.Context(), variableAt("other"), structs.WriteOptions{})
	must.ErrorContains(t, err, path+" lacks key")
	must.FileNotExists(t, path)
	must.NoError(t, r.Close())
	must.StrContains(t, log.String(), "keyring.json lacks key")

	must.NoError(t, os.Rename(path+".away", path))
	r = r.restart()
	r.mustReadVariable("db")

	must.NoError(t, os.Remove(path)) // It is lost for good, and the operator starts over.
	r = r.restart()
	r.accepted(r.DeleteVariable(t.Context(), info.VariableKey, structs.WriteOptions{}))
	r.putVariable("db")
	r.mustReadVariable("db")
}

func TestADamagedKeyringStopsTheStart(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "keyring.json")
	must.NoError(t, os.WriteFile(path, []byte(`{"Keys": [`), 0o600))
	_, err := server.New(server.Config{DataDir: dir})
	must.ErrorContains(t, err, path+" cannot be used: it is damaged")
	must.FileContains(t, path, `{"Keys": [`)
}
