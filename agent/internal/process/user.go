//go:build linux || darwin

package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim"
	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// prepareUser gives the task's folders to a user, and returns the user, or nil if
// it is the agent's own.
func prepareUser(name string, dirs driver.Dirs) (*shim.User, error) {
	account, err := lookUpUser(name)
	switch {
	case err != nil:
	case int(account.UID) == os.Geteuid():
		return nil, nil
	case os.Geteuid() != 0:
		err = errors.New("the agent does not run as root")
	default:
		err = handOver(dirs.Task, account, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run as user %q: %w", name, err)
	}
	return account, nil
}

// openToAll is the mode of /tmp.
const openToAll = fs.ModePerm | fs.ModeSticky

// prepareConfinedUser also opens up /tmp and the shared folder, which the agent
// makes for tasks that run as it does.
func prepareConfinedUser(name string, dirs driver.Dirs) (*shim.User, error) {
	account, err := prepareUser(name, dirs)
	if err != nil {
		return nil, err
	}
	if err = setMode(dirs.Tmp, openToAll); err == nil && account != nil {
		err = share(dirs.Shared, account)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the task's directories to user %q: %w", name, err)
	}
	return account, nil
}

// share keeps the standard folders and the logs for the agent, but lets any user
// add to them. The rest, such as an artifact, goes to the first user to start.
func share(dir string, with *shim.User) error {
	standard := map[string]fs.FileMode{".": openToAll, "logs": openToAll, "tmp": openToAll, "data": fs.ModePerm}
	for name, mode := range standard {
		if err := setMode(filepath.Join(dir, name), mode); err != nil {
			return err
		}
	}
	return handOver(dir, with, func(name string) bool { return standard[name] == 0 && path.Dir(name) != "logs" })
}

// setMode passes over a folder that a task has removed, or replaced with a link.
func setMode(dir string, mode fs.FileMode) error {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(folder.Chmod(mode), folder.Close())
}

func lookUpUser(name string) (*shim.User, error) {
	lookUp := user.Lookup
	if _, err := strconv.Atoi(name); err == nil {
		lookUp = user.LookupId
	}
	account, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	groups, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseInt(text, 10, 64) // nobody is -2 on macOS
		if err != nil {
			return nil, err
		}
		ids = append(ids, uint32(id))
	}
	return &shim.User{UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

// handOver gives a user what the agent owns in a folder, as far as chosen (if not
// nil) agrees. It follows no link, and leaves alone a file with a second name,
// which may be outside.
func handOver(dir string, to *shim.User, chosen func(name string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return walk(root, ".", func(name string, info fs.FileInfo) error {
		stat := info.Sys().(*syscall.Stat_t)
		if int(stat.Uid) != os.Geteuid() || !info.IsDir() && stat.Nlink > 1 || chosen != nil && !chosen(name) {
			return nil
		}
		return root.Lchown(name, int(to.UID), int(to.GID))
	})
}

// walk visits a tree that running tasks may be changing. Unlike [fs.WalkDir], it
// takes names that are not UTF-8.
func walk(root *os.Root, name string, visit func(name string, info fs.FileInfo) error) error {
	info, err := root.Lstat(name)
	if err == nil {
		err = visit(name, info)
	}
	var entries []string
	if err == nil && info.IsDir() {
		entries, err = taskfs.Names(root, name)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = walk(root, path.Join(name, entries[i]), visit)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
