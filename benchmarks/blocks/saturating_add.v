// A signed sum or difference that stops at the ends of its range.
module saturating_add(input signed [7:0] a, b, input subtract, output [7:0] y);
    wire signed [8:0] exact = subtract ? a - b : a + b;
    assign y = exact[8] == exact[7] ? exact[7:0] : {exact[8], {7{~exact[8]}}};
endmodule
