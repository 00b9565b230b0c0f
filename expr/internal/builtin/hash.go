package builtin

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/adler32"
	"hash/crc32"

	"decant/batch"
)

func hashFunctions() []Function {
	digest := func(name, algorithm string, newHash func() hash.Hash, start string) Function {
		return Function{
			Name: name, Help: "The " + algorithm + " hash, in hex digits.", Example: "leftSubStr(" + name + "(toUtf8('abc')), 12)", Result: start,
			Forms: forms(bound(batch.String, func(*Binding) Kernel {
				h, sum := newHash(), []byte(nil)
				return func(r *Row) {
					h.Reset()
					h.Write(r.text(0))
					sum = h.Sum(sum[:0])
					r.addAppended(hex.AppendEncode(r.Out.Text, sum))
				}
			}, binary("bytes"))),
		}
	}
	checksum := func(name, algorithm string, sum func([]byte) uint32, result string) Function {
		return Function{
			Name: name, Newer: true, Help: "The " + algorithm + " checksum, as a signed number.", Example: name + "(toUtf8('abc'))", Result: result,
			Forms: forms(form(batch.Int, func(r *Row) { r.addLong(int64(int32(sum(r.text(0))))) }, binary("bytes"))),
		}
	}
	sha224 := digest("sha224", "SHA3-224", func() hash.Hash { return sha3.New224() }, "e642824c3f8c")
	sha224.Newer = true
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	return []Function{
		digest("md5", "MD5", md5.New, "900150983cd2"),
		digest("sha", "SHA-1", sha1.New, "a9993e364706"),
		sha224,
		digest("sha256", "SHA-256", sha256.New, "ba7816bf8f01"),
		digest("sha512", "SHA-512", sha512.New, "ddaf35a19361"),
		checksum("crc32", "CRC-32", crc32.ChecksumIEEE, "891568578"),
		checksum("crc32c", "CRC-32C", func(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }, "910901175"),
		checksum("adler32", "Adler-32", adler32.Checksum, "38600999"),
	}
}
