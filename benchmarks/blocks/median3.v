// The middle one of three numbers.
module median3(input [3:0] a, b, c, output [3:0] y);
    wire [3:0] low = a < b ? a : b, high = a < b ? b : a;
    assign y = c < low ? low : c > high ? high : c;
endmodule
