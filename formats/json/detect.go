package json

import "bytes"

// Detect returns Lines or Document if head, the start of a file's text, is JSON, and otherwise "".
func Detect(head []byte) string {
	s := scanner{data: head}
	start := s.skipSpace(0)
	second := s.at(s.skipSpace(start + 1))
	opensObject := s.at(start) == '{' && (second == '"' || second == '}')
	if s.at(start) == '[' && second == '{' {
		return Document
	}
	if opensObject || s.at(start) == '[' {
		end, _ := s.value(start, 0)
		sound := end >= 0 || s.failure != failedSyntax
		if end < 0 {
			end = s.failedAt
		}
		switch after := s.at(s.skipSpace(end)); {
		case !sound:
		case after != 0 && after != '{' && after != '[' && !bytes.ContainsAny(head[end:s.skipSpace(end)], "\r\n"):
			// JSON in the first cell of a delimited row, unless it is a list without its brackets.
			if after == ',' && s.at(s.skipSpace(s.skipSpace(end)+1)) == '{' {
				return byLines(head, Document)
			}
			return byLines(head, "")
		case !opensObject && second != ']' && second != '[' && after != 0 && after != '[':
			return byLines(head, "") // a title or header in brackets
		case !opensObject || bytes.ContainsAny(bytes.TrimSpace(head[start:end]), "\r\n") && !cutFirstLine(head[start:end], s.failure):
			return Document
		case after == '{' && !bytes.ContainsAny(head[end:s.skipSpace(end)], "\r\n"):
			return Document // concatenated without line breaks, so the line has no bound
		default:
			return Lines
		}
	}
	if opensObject {
		return byLines(head, Document)
	}
	return byLines(head, "")
}

// cutFirstLine recognises a first line that ends after a colon, and so takes the only other line for its value.
func cutFirstLine(value []byte, failure failure) bool {
	return failure == failedShort && countLines(bytes.TrimSpace(value)) == 1 && byLines(value, "") == Lines
}

// byLines returns Lines if at least half of the first lines are objects that start in the first column.
func byLines(head []byte, otherwise string) string {
	var lines, objects, broken int
	for start := 0; start < len(head) && lines < 50; {
		end, next := lineEnd(head, start, true)
		line := bytes.TrimRight(bytes.TrimPrefix(head[start:end], []byte{0x1E}), ", \t")
		start = next
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		lines++
		s := scanner{data: line}
		switch end, _ := s.value(0, 0); {
		case line[0] != '{':
		case end == len(line):
			objects++
		case end < 0 && len(line) > 1:
			broken++
		}
	}
	if objects > 0 && 2*(objects+broken) >= lines {
		return Lines
	}
	return otherwise
}
