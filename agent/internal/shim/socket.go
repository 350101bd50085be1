//go:build linux || darwin

package shim

import (
	"os"
	"path/filepath"
	"syscall"
)

const socketName = "shim.sock"

// uninherited opens a descriptor that no child will get. macOS has no flag for that.
func uninherited(open func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := open()
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	return fd, err
}

// openSocket makes a socket, and has it bound or connected to the one in a folder.
// An address holds about a hundred bytes, so the folder goes by a short alias.
func openSocket(dir string, use func(fd int, address syscall.Sockaddr) error) (*os.File, error) {
	alias, release, err := shortAlias(dir)
	if err != nil {
		return nil, err
	}
	defer release()
	fd, err := uninherited(func() (int, error) { return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err != nil {
		return nil, err
	}
	socket := pollable(fd)
	if err := use(fd, &syscall.SockaddrUnix{Name: filepath.Join(alias, socketName)}); err != nil {
		socket.Close()
		return nil, &os.PathError{Op: "open", Path: filepath.Join(dir, socketName), Err: err}
	}
	return socket, nil
}

func listen(dir string) (*os.File, error) {
	return openSocket(dir, func(fd int, address syscall.Sockaddr) error {
		if err := syscall.Bind(fd, address); err != nil {
			return err
		}
		if err := syscall.Chmod(filepath.Join(dir, socketName), 0o600); err != nil {
			return err
		}
		return syscall.Listen(fd, syscall.SOMAXCONN)
	})
}

func dial(dir string) (conn, error) {
	socket, err := openSocket(dir, syscall.Connect)
	return conn{socket}, err
}

func accept(listener *os.File) (conn, error) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return conn{}, err
	}
	var accepted int
	err = whenReady(raw.Read, func(fd int) (err error) {
		accepted, err = uninherited(func() (int, error) {
			fd, _, err := syscall.Accept(fd)
			return fd, err
		})
		return err
	})
	if err != nil {
		return conn{}, err
	}
	return conn{pollable(accepted)}, nil
}

func socketPair() (ours conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return conn{}, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return conn{pollable(fds[0])}, pollable(fds[1]), nil
}
