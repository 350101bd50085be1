//go:build unix

package rawexec

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// prepareUser gives the folders to the user and returns the user's credential,
// or nil if the task is to run as the agent does.
func prepareUser(name string, dirs []string) (*syscall.Credential, error) {
	if name == "" {
		return nil, nil
	}
	credential, err := lookUpUser(name)
	switch {
	case err != nil:
		return nil, err
	case int(credential.Uid) == os.Geteuid():
		return nil, nil
	case os.Geteuid() != 0:
		return nil, errors.New("the agent does not run as root")
	}
	for _, dir := range dirs {
		// An earlier run may have put a link in the folder's place.
		if err := os.Lchown(dir, int(credential.Uid), int(credential.Gid)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return credential, nil
}

func lookUpUser(name string) (*syscall.Credential, error) {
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
	return &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}, nil
}
