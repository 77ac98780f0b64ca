package serviceplan

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// derivation names how random values follow from an instance's seed. Running instances depend on every step in this
// file: another way needs another name, chosen by the record's version.
const derivation = "omnebula service plan v1"

const (
	digits       = "0123456789"
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	upperCase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = upperCase + lowerCase + digits
)

// stream is HMAC-SHA-256 of a label and a counter, keyed by the seed.
type stream struct {
	seed    []byte
	label   []byte
	counter uint64
}

func newStream(seed []byte, purpose ...string) *stream {
	label := []byte(derivation)
	for _, part := range purpose {
		label = fmt.Appendf(label, "/%d:%s", len(part), part)
	}
	digest := sha256.Sum256(label)
	return &stream{seed: seed, label: digest[:]}
}

func (s *stream) block() []byte {
	mac := hmac.New(sha256.New, s.seed)
	mac.Write(s.label)
	mac.Write(binary.BigEndian.AppendUint64(nil, s.counter))
	s.counter++
	return mac.Sum(nil)
}

// below returns a number from 0 to n-1, each as likely as any other.
func (s *stream) below(n uint64) uint64 {
	for {
		if number := binary.BigEndian.Uint64(s.block()); number >= -n%n {
			return number % n
		}
	}
}

func (s *stream) text(alphabet string, length int) string {
	text := make([]byte, 0, length+sha256.Size)
	for len(text) < length {
		for _, b := range s.block() {
			if int(b) >= 256%len(alphabet) {
				text = append(text, alphabet[int(b)%len(alphabet)])
			}
		}
	}
	return string(text[:length])
}

// generate returns a password that suits every declaration. It tries the usual lengths and alphabets, the best first.
func (p *parameter) generate(seed []byte) (string, bool) {
	const usual, attempts = 32, 16
	lengths := []int{usual, 64, 24, 20, 16, 12}
	for _, d := range p.declarations {
		if least := d.Limits.MinLength; least != nil && *least > usual && *least <= maxRandomLength {
			lengths = append(lengths, int(*least))
		}
		if most := d.Limits.MaxLength; most != nil && *most < usual {
			lengths = append([]int{int(*most)}, lengths...)
		}
	}
	for _, alphabet := range []string{alphanumeric, lowerCase + digits, upperCase + lowerCase, digits + "abcdef"} {
		for _, length := range lengths {
			source := newStream(seed, "password", p.key, alphabet, strconv.Itoa(length))
			for range attempts {
				password := source.text(alphabet, length)
				if _, err := p.accept(password); err == nil {
					return password, true
				}
			}
		}
	}
	return "", false
}
