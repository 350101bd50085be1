package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// pauseName must change whenever the image's content does. No registry has it.
const pauseName = "localhost/drover-pause:1"

// pauseProgram is machine code that sleeps for ever. A node may have no way to
// pull an image, and this is all that the holder of a network has to do. It
// needs no signal handler, as it is ended by SIGKILL, and has no children to reap.
type pauseProgram struct {
	machine elf.Machine
	code    []byte
}

var (
	pauseAMD64 = pauseProgram{elf.EM_X86_64, []byte{
		0xb8, 34, 0, 0, 0, // mov  eax, 34    the number of pause(2)
		0x0f, 0x05, //        syscall
		0xeb, 0xf7, //        jmp  to the start
	}}
	// arm64 has no pause(2), but ppoll(2) with no files and no timeout does the same.
	pauseARM64 = pauseProgram{elf.EM_AARCH64, []byte{
		0x00, 0x00, 0x80, 0xd2, // mov  x0, #0     the files
		0x01, 0x00, 0x80, 0xd2, // mov  x1, #0     their number
		0x02, 0x00, 0x80, 0xd2, // mov  x2, #0     the timeout
		0x03, 0x00, 0x80, 0xd2, // mov  x3, #0     the signal mask
		0x28, 0x09, 0x80, 0xd2, // mov  x8, #73    the number of ppoll(2)
		0x01, 0x00, 0x00, 0xd4, // svc  #0
		0xfa, 0xff, 0xff, 0x17, // b    to the start
	}}
	// pausePrograms is keyed by the names that Docker and Podman give their machines.
	pausePrograms = map[string]pauseProgram{"x86_64": pauseAMD64, "amd64": pauseAMD64, "aarch64": pauseARM64, "arm64": pauseARM64}
)

// executable wraps the code in the least that Linux will run: the ELF header,
// and one program header that maps the whole file, readable and executable.
func (p pauseProgram) executable() []byte {
	const (
		base                    = 0x400000 // the customary address
		headerSize, segmentSize = 64, 56
		codeOffset              = headerSize + segmentSize
	)
	header := elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(p.machine), Version: uint32(elf.EV_CURRENT),
		Entry: base + codeOffset, Ehsize: headerSize, Phoff: headerSize, Phentsize: segmentSize, Phnum: 1,
	}
	size := uint64(codeOffset + len(p.code))
	segment := elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X),
		Vaddr: base, Paddr: base, Filesz: size, Memsz: size, Align: 64 << 10, // the largest page
	}
	file, _ := binary.Append(nil, binary.LittleEndian, header) // both have a fixed size
	file, _ = binary.Append(file, binary.LittleEndian, segment)
	return append(file, p.code...)
}

// pauseImage returns the image for the holder of a network, once the engine has it.
func (d *Driver) pauseImage(ctx context.Context, e *engine) (string, error) {
	if d.config.InfraImage != "" {
		var c taskConfig
		if err := c.Image.UnmarshalText([]byte(d.config.InfraImage)); err != nil {
			return "", fmt.Errorf("infra_image: %w", err)
		}
		_, _, err := d.fetch(ctx, e, &c, func(string) {})
		return string(c.Image), err
	}
	d.pause.Lock()
	defer d.pause.Unlock()
	_, err := e.ImageInspect(ctx, pauseName)
	if errdefs.IsNotFound(err) {
		program, ok := pausePrograms[e.info.Architecture]
		if !ok {
			return "", fmt.Errorf("on %s, a group's network %s", e.info.Architecture, d.needs("an infra_image"))
		}
		err = e.importProgram(ctx, program.executable())
	}
	if err != nil {
		return "", failure("make the image that holds a network", err)
	}
	return pauseName, nil
}

func (e *engine) importProgram(ctx context.Context, program []byte) error {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	headerErr := archive.WriteHeader(&tar.Header{Name: "pause", Mode: 0o555, Size: int64(len(program))})
	_, err := archive.Write(program)
	if err := errors.Join(headerErr, err, archive.Close()); err != nil {
		return err
	}
	progress, err := e.ImageImport(ctx, client.ImageImportSource{Source: &layer, SourceName: "-"}, pauseName,
		client.ImageImportOptions{Changes: []string{`ENTRYPOINT ["/pause"]`, "USER 65535:65535"}})
	if err != nil {
		return err
	}
	return follow(progress, nil)
}
