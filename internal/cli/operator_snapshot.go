package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/keyring"
)

const snapshotRoute = "/v1/operator/snapshot"

func (a *app) operatorSnapshot() *cobra.Command {
	return group("snapshot", "Back up and restore the cluster's state", "  drover operator snapshot save backup.snap",
		a.backupSave(), a.backupRestore(), a.backupInspect())
}

func (a *app) backupSave() *cobra.Command {
	cmd := &cobra.Command{
		Use: "save [flags] FILE", Short: "Save the cluster's state to a file",
		Long: "Save the cluster's state. The file appears only once it is whole and verified, and only you can read it.\n" +
			"Its variables are encrypted, with keys that are not in it: save those with -keyring, and keep them apart.",
		Example: "  drover operator snapshot save -keyring keyring.json backup.snap",
		Args:    takes(1, 1),
	}
	keys := cmd.Flags().String("keyring", "", "also save the keys to the variables, by adding them to `FILE`")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		if *keys != "" && filepath.Clean(*keys) == filepath.Clean(args[0]) {
			return usagef("the keyring needs a file of its own")
		}
		meta, err := s.saveSnapshot(args[0])
		if err != nil {
			return err
		}
		s.receipt.Files, s.receipt.Index = []string{args[0]}, meta.Index
		s.out.Linef("Saved and verified %s, at index %d", args[0], meta.Index)
		if *keys != "" {
			return s.saveKeyring(*keys, meta.KeyIDs)
		}
		if len(meta.KeyIDs) > 0 {
			s.out.Linef("Its variables can be restored only with the cluster's keyring, which -keyring FILE saves")
		}
		return nil
	})
}

func (s *session) saveSnapshot(path string) (meta backup.Meta, _ error) {
	body, err := s.client.Operator().Snapshot(s.query())
	if err != nil {
		return meta, err
	}
	defer body.Close()
	meter := s.out.Meter()
	defer meter.Close()
	err = replaceFile(path, func(file *os.File) (err error) {
		size, err := io.Copy(file, io.TeeReader(body, meter.Transfer("Saving "+path, 0)))
		if err == nil {
			meta, err = backup.Verify(io.TeeReader(io.NewSectionReader(file, 0, size), meter.Transfer("Verifying "+path, size)))
		}
		return err
	})
	return meta, err
}

// saveKeyring keeps the keys that the file has, as older backups may need them.
func (s *session) saveKeyring(path string, needed []string) error {
	ring, err := keyring.Load(path, writeKeyring)
	if err != nil {
		return err
	}
	body, err := s.client.Raw().Response(snapshotRoute+"/keyring", s.query())
	if err != nil {
		return err
	}
	defer body.Close()
	exported, err := io.ReadAll(body)
	if err == nil {
		err = ring.Import(exported)
	}
	for _, id := range needed {
		err = cmp.Or(err, ring.Check(id))
	}
	remark := "whoever has both files can read every variable"
	if err == nil && ring.Empty() { // A ring writes no file then, and the restore that names it would fail.
		remark, err = "it is empty, as the cluster has no keys yet", writeKeyring(path, ring.Export())
	}
	if err == nil {
		s.receipt.Files = append(s.receipt.Files, path)
		s.out.Linef("Saved the keyring to %s; %s", path, remark)
	}
	return err
}

func writeKeyring(path string, text []byte) error {
	return replaceFile(path, func(file *os.File) error {
		_, err := file.Write(text)
		return err
	})
}

// replaceFile leaves either what fill wrote, durably and for its owner alone, or what was there.
func replaceFile(path string, fill func(*os.File) error) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot save to %s: it is not an ordinary file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return fmt.Errorf("cannot save to %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot save to %s: %w", path, err)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

func (a *app) backupRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore [flags] FILE", Short: "Replace the cluster's state with a saved one",
		Long: "Replace the cluster's whole state with a saved one. All that has changed since is lost, and nodes\n" +
			"start and stop tasks to match. A file that is damaged, or needs a missing key, changes nothing.",
		Example: "  drover operator snapshot restore -keyring keyring.json backup.snap",
		Args:    takes(1, 1),
	}
	keys := cmd.Flags().String("keyring", "", "add the keys in `FILE` to the cluster's")
	drop := cmd.Flags().Bool("drop-locked-variables", false, "leave out the variables whose keys are lost")
	a.receiptFlag(cmd)
	return a.remote(cmd, func(s *session, args []string) error {
		options := s.write()
		if *keys != "" {
			text, err := readKeyring(*keys)
			if err != nil {
				return err
			}
			options.Headers = map[string]string{"X-Drover-Keyring": base64.StdEncoding.EncodeToString(text)}
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		var reply struct{ Warnings []string }
		meter := s.out.Meter()
		body := io.TeeReader(file, meter.Transfer("Sending "+args[0], info.Size()))
		written, err := s.client.Raw().Write(fmt.Sprint(snapshotRoute, "?drop_locked_variables=", *drop), body, &reply, options)
		if meter.Close(); err == nil {
			s.receipt.Index = written.LastIndex
			s.warn(reply.Warnings...)
			s.out.Linef("Restored %s; the cluster is now at index %d", args[0], written.LastIndex)
		}
		return err
	})
}

// readKeyring sends nothing of a file that is not a keyring.
func readKeyring(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var ring keyring.Ring
	if err := ring.Import(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ring.Export(), nil
}
