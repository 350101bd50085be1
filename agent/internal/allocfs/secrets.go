package allocfs

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	sharedName  = "alloc"
	secretsName = "secrets"
)

// namesSecrets reports whether top/name is a task's secrets, on any file system.
func namesSecrets(top, name string) bool {
	return !strings.EqualFold(top, sharedName) && strings.EqualFold(name, secretsName)
}

// secrets knows the tasks' secrets by identity, and so under any other name.
type secrets struct {
	root    *os.Root
	folders []entry
}

func findSecrets(root *os.Root) (secrets, error) {
	s := secrets{root: root}
	tops, err := list(root)
	for _, top := range tops {
		if !top.IsDir() || !namesSecrets(top.Name(), secretsName) {
			continue
		}
		path := top.Name() + "/" + secretsName
		if info, err := root.Lstat(path); err == nil && info.IsDir() {
			s.folders = append(s.folders, entry{path, info})
		}
	}
	return s, err
}

func (s secrets) isFolder(info fs.FileInfo) bool {
	return slices.ContainsFunc(s.folders, func(folder entry) bool { return os.SameFile(folder.info, info) })
}

// checkFile refuses a hard link to a secret.
func (s secrets) checkFile(file fs.FileInfo) error {
	if !mayHaveOtherNames(file) {
		return nil
	}
	for _, folder := range s.folders {
		if err := checkAbsent(s.root, folder, file); err != nil {
			return err
		}
	}
	return nil
}

// checkAbsent fails if a folder holds a file, at any depth, or cannot be searched.
func checkAbsent(parent *os.Root, e entry, file fs.FileInfo) error {
	folder, err := openFolder(parent, e)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	infos, err := list(folder)
	for _, info := range infos {
		if os.SameFile(info, file) {
			return errSecret
		}
		if info.IsDir() {
			if err := checkAbsent(folder, entry{info.Name(), info}, file); err != nil {
				return err
			}
		}
	}
	return err
}
