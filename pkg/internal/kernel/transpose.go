package kernel

// Transpose sets dst[j*dstRow+i] to src[i*srcRow+j] for i < rows and j < cols.
func Transpose(dst []float32, dstRow int, src []float32, srcRow, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(cols-1)*dstRow+rows-1], src[(rows-1)*srcRow+cols-1]
	const side = 256
	for i := 0; i < rows; i += side {
		for j := 0; j < cols; j += side {
			transpose(dst[j*dstRow+i:], dstRow, src[i*srcRow+j:], srcRow, min(side, rows-i), min(side, cols-j))
		}
	}
}

func transposeGo(dst []float32, dstRow int, src []float32, srcRow, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*srcRow:][:cols] {
			dst[j*dstRow+i] = v
		}
	}
}

// Gather copies the listed rows of src, each width long, into dst.
func Gather(dst, src []float32, rows []int, width int) {
	for _, row := range rows {
		_ = src[row*width:][width-1]
	}
	size := len(rows)
	if size*width > mostElements {
		size = 1 + mostElements/width
	}
	for from, to := range spans(len(rows), size) {
		gather(dst[from*width:to*width], src, rows[from:to], width)
	}
}

func gatherGo(dst, src []float32, rows []int, width int) {
	for i, row := range rows {
		copy(dst[i*width:], src[row*width:][:width])
	}
}
