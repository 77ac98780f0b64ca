package netboot

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxStoredBytes is the most that one zstd block holds.
	maxStoredBytes = 128 << 10
	maxPadding     = 64
)

// quote returns a YAML string in ASCII without > and ~, the only printable characters that base64 turns into a plus.
func quote(text string) string {
	return strings.NewReplacer(">", `\x3e`, "~", `\x7e`).Replace(strconv.QuoteToASCII(text))
}

// inline encodes documents as Talos reads them from its command line: zstd, then standard base64. Compressed
// bytes all but always yield a plus, which boot-service mangles, so for that they are stored as they are.
// BSS in turn cuts out the word initrd.
func inline(documents string, compress bool) (string, error) {
	if len(documents)+maxPadding > maxStoredBytes {
		return "", invalid("Omni's CA is larger than the limit of %d KiB; serve it at boot.trustURL", maxStoredBytes>>10)
	}
	frame, mangled := storedFrame, "+"
	if compress {
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithWindowSize(maxStoredBytes))
		if err != nil {
			return "", err
		}
		frame, mangled = func(content []byte) []byte { return encoder.EncodeAll(content, nil) }, "initrd"
	}
	// Blank lines change the frame's header and what follows it, and mean nothing.
	for padding := range maxPadding {
		value := base64.StdEncoding.EncodeToString(frame([]byte(strings.Repeat("\n", padding) + documents)))
		if !strings.Contains(value, mangled) {
			return value, nil
		}
	}
	return "", invalid("Omni's CA has no encoding that the boot service leaves intact; serve it at boot.trustURL")
}

// storedFrame is a zstd frame of one raw block (RFC 8878, section 3.1.1).
func storedFrame(content []byte) []byte {
	const noFlags, window128KiB, lastRawBlock = 0, 7 << 3, 1
	block := len(content)<<3 | lastRawBlock
	return append([]byte{0x28, 0xb5, 0x2f, 0xfd, noFlags, window128KiB, byte(block), byte(block >> 8), byte(block >> 16)}, content...)
}
