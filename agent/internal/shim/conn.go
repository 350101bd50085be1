//go:build linux || darwin

package shim

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	maxMessageBytes = 16 << 20 // well above what execve takes
	maxFiles        = 3
	sendTimeout     = time.Minute
)

// conn is a Unix socket that carries messages: each a length, JSON, and perhaps
// open files. It does without package net, for the sake of the shim's size.
type conn struct{ *os.File }

// pollable wraps a descriptor so that waiting on it takes no thread.
func pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // fails only for a descriptor that is not open
	return os.NewFile(uintptr(fd), "task supervisor")
}

// whenReady repeats a system call for as long as it would block.
func whenReady(wait func(func(fd uintptr) bool) error, call func(fd int) error) error {
	var err error
	waitErr := wait(func(fd uintptr) bool {
		for err = call(int(fd)); errors.Is(err, syscall.EINTR); {
			err = call(int(fd))
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if waitErr != nil {
		return waitErr
	}
	return err
}

func (c conn) send(message any, files ...*os.File) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > maxMessageBytes {
		return refusal("the command and its environment are too large")
	}
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	_ = c.SetWriteDeadline(time.Now().Add(sendTimeout)) // if it is closed, the write says so
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	var sent int
	err = whenReady(raw.Write, func(fd int) (err error) {
		sent, err = syscall.SendmsgN(fd, frame, rights(files), nil, 0)
		return err
	})
	if err == nil && sent < len(frame) {
		_, err = c.Write(frame[sent:])
	}
	return err
}

func rights(files []*os.File) []byte {
	if len(files) == 0 {
		return nil
	}
	return syscall.UnixRights(descriptors[int](files)...)
}

func descriptors[T int | uintptr](files []*os.File) []T {
	var fds []T
	for _, file := range files {
		fds = append(fds, T(file.Fd()))
	}
	return fds
}

// receive reads a message, and returns the files that came with it.
func (c conn) receive(message any) ([]*os.File, error) {
	raw, err := c.SyscallConn()
	if err != nil {
		return nil, err
	}
	var header [4]byte
	var got int
	var files []*os.File
	err = whenReady(raw.Read, func(fd int) (err error) {
		got, files, err = receiveFiles(fd, header[:])
		return err
	})
	if err == nil {
		_, err = io.ReadFull(c, header[got:])
	}
	if err == nil {
		err = c.readBody(binary.BigEndian.Uint32(header[:]), message)
	}
	if err != nil {
		closeAll(files)
		return nil, err
	}
	return files, nil
}

func (c conn) readBody(size uint32, message any) error {
	if size > maxMessageBytes {
		return fmt.Errorf("a message of %d bytes is too large", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c, body); err != nil {
		return err
	}
	return json.Unmarshal(body, message)
}

func receiveFiles(socket int, buffer []byte) (int, []*os.File, error) {
	syscall.ForkLock.RLock() // no child may inherit them
	defer syscall.ForkLock.RUnlock()
	control := make([]byte, syscall.CmsgSpace(4*maxFiles))
	n, controlBytes, _, _, err := syscall.Recvmsg(socket, buffer, control, 0)
	if err != nil {
		return 0, nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlBytes])
	var files []*os.File
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message) // nothing else is ever sent
		for _, fd := range fds {
			syscall.CloseOnExec(fd)
			files = append(files, pollable(fd))
		}
	}
	return n, files, err
}

// hear reads a reply. One that holds an error becomes a [refusal].
func (c conn) hear() (reply, []*os.File, error) {
	var r reply
	files, err := c.receive(&r)
	if err == nil && r.Error != "" {
		err = refusal(r.Error)
	}
	return r, files, err
}

// hungUp returns a channel that is closed when either end is. The peer must
// have nothing more to say.
func (c conn) hungUp() <-chan struct{} {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for buffer := make([]byte, 64); ; {
			if _, err := c.Read(buffer); err != nil {
				return
			}
		}
	}()
	return closed
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
