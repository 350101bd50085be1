package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The server's folder holds these.
const (
	configFile = "server.hcl"
	logFile    = "server.log"
	dataFolder = "data"
)

const configFormat = `bind_addr = "127.0.0.1"
log_level = "warn"
ports {
  http = 0
  rpc  = 0
}
server {
  enabled = true
%s
}
client {
  cpu_total_compute = 1000000
  memory_total_mb   = 1000000
  options { "driver.allowlist" = "raw_exec" }
}
`

// makeFolder returns a new folder with a server's configuration in it.
func makeFolder(parent, settings string) (string, error) {
	folder, err := os.MkdirTemp(parent, "drover-bench-")
	if err != nil {
		return "", fmt.Errorf("cannot make a directory for the server: %w", err)
	}
	if err := os.WriteFile(filepath.Join(folder, configFile), fmt.Appendf(nil, configFormat, settings), 0o600); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, nil
}

// server is a `drover agent` that runs as a child process.
type server struct {
	folder   string
	url, rpc string
	pid      int
	stop     context.CancelFunc
	exited   chan struct{}
}

// startServer returns once the server listens. It is killed when ctx ends, and
// died is called if it exits unasked.
func startServer(ctx context.Context, t *trial, folder string, died func(error)) (*server, error) {
	log, err := os.Create(filepath.Join(folder, logFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ctx, stop := context.WithCancel(ctx)
	s := &server{folder: folder, stop: stop, exited: make(chan struct{})}
	cmd := t.command(ctx, folder)
	banner, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdout, log, dyingWithParent()
	if err := cmd.Start(); err != nil {
		stop()
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	s.pid = cmd.Process.Pid
	go func() {
		defer close(s.exited)
		defer stdout.Close()
		if _ = cmd.Wait(); ctx.Err() == nil {
			died(fmt.Errorf("the server exited (%v)%s", cmd.ProcessState, s.logExcerpt()))
		}
	}()
	listens := s.readAddresses(banner)
	go func() { _, _ = io.Copy(io.Discard, banner) }()
	if !listens {
		s.kill()
		return nil, errors.New("the server did not say where it listens")
	}
	return s, nil
}

func (t *trial) command(ctx context.Context, folder string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Executable, "agent", "-config", filepath.Join(folder, configFile))
	if cmd.Env = t.Env; t.dev { // With no data folder, its tasks die with it.
		cmd.Args, cmd.Env = append(cmd.Args, "-dev"), append(cmd.Environ(), "TMPDIR="+folder)
	} else {
		cmd.Args = append(cmd.Args, "-data-dir", filepath.Join(folder, dataFolder))
	}
	return cmd
}

// readAddresses finds the ports that the server chose.
func (s *server) readAddresses(banner io.Reader) bool {
	for lines := bufio.NewScanner(banner); lines.Scan(); {
		name, value, _ := strings.Cut(lines.Text(), "=")
		switch strings.TrimSpace(name) {
		case "HTTP":
			s.url = strings.TrimSpace(value)
		case "RPC":
			s.rpc = strings.TrimSpace(value)
		}
		if s.url != "" && s.rpc != "" {
			return true
		}
	}
	return false
}

// kill ends the server as a crash would, and waits for that.
func (s *server) kill() {
	s.stop()
	<-s.exited
}

// logExcerpt quotes the start of the log, which has only warnings and worse. A
// crash names its cause first, and then lists every goroutine.
func (s *server) logExcerpt() string {
	const enough = 2048
	log, err := os.Open(filepath.Join(s.folder, logFile))
	if err != nil {
		return ""
	}
	defer log.Close()
	text, _ := io.ReadAll(io.LimitReader(log, enough)) // any part of it helps
	if len(text) == 0 {
		return ""
	}
	return "; its log begins:\n" + strings.TrimSpace(string(text))
}
