package rpc

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/overload"
)

const (
	lengthBytes   = 4
	maxFrameBytes = math.MaxUint32
)

// Send writes two values as one frame.
func Send(stream io.Writer, first, second any) error {
	frame := codec.Append(codec.Append(make([]byte, lengthBytes, 512), first), second)
	length := len(frame) - lengthBytes
	if err := checkLength(int64(length), maxFrameBytes); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame, uint32(length))
	_, err := stream.Write(frame)
	return err
}

// Receive reads a frame whole before decoding it.
func Receive(stream io.Reader, limitBytes int64) (*codec.Decoder, error) {
	frame, err := beginFrame(stream, limitBytes)
	if err == nil {
		err = frame.finish(stream)
	}
	if err != nil {
		return nil, err
	}
	return codec.NewDecoder(frame.data), nil
}

// arrivingFrame grows as it is read, so that memory is spent on the bytes that
// came, and never on the length that they claim.
type arrivingFrame struct {
	data   []byte
	length int64
}

// openingBytes is enough for most frames, and for the header of the rest.
const openingBytes = overload.FreeBytes - lengthBytes

// beginFrame reads a frame's length, and as much as openingBytes of it.
func beginFrame(stream io.Reader, limitBytes int64) (f arrivingFrame, err error) {
	var header [lengthBytes]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return f, err
	}
	f.length = int64(binary.BigEndian.Uint32(header[:]))
	if err := checkLength(f.length, limitBytes); err != nil {
		return f, err
	}
	err = f.readMore(stream, openingBytes)
	return f, err
}

func (f *arrivingFrame) whole() bool { return int64(len(f.data)) == f.length }

func (f *arrivingFrame) finish(stream io.Reader) (err error) {
	for err == nil && !f.whole() {
		err = f.readMore(stream, len(f.data))
	}
	return err
}

func (f *arrivingFrame) readMore(stream io.Reader, atMost int) error {
	had := len(f.data)
	grown := make([]byte, min(int64(had)+int64(atMost), f.length))
	copy(grown, f.data)
	f.data = grown
	_, err := io.ReadFull(stream, grown[had:])
	return err
}

func checkLength(length, limitBytes int64) error {
	if length > limitBytes {
		return fmt.Errorf("it is over the limit of %d MiB", limitBytes>>20)
	}
	return nil
}
