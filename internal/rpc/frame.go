package rpc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/drover-sched/drover/internal/codec"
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

// Receive reads a frame whole before decoding it, so that memory is spent on
// the bytes that came, and never on the lengths that they claim.
func Receive(stream io.Reader, limitBytes int64) (*codec.Decoder, error) {
	var header [lengthBytes]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(header[:]))
	if err := checkLength(length, limitBytes); err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, stream, length); err != nil {
		return nil, err
	}
	return codec.NewDecoder(body.Bytes()), nil
}

func checkLength(length, limitBytes int64) error {
	if length > limitBytes {
		return fmt.Errorf("it is over the limit of %d MiB", limitBytes>>20)
	}
	return nil
}
