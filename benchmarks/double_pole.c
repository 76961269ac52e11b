/* The problem of configs/poles.py under CGP-Library's (1+4) strategy, for benchmarks/double_pole.py.
 *
 * Arguments: seed, seconds, nodes, arity, recurrent, weight limit, functions. It prints one line of JSON.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cgp.h"

#define STEPS 100000
#define DEGREE (M_PI / 180)

static const double MASS[2] = {0.1, 0.01}, LENGTH[2] = {0.5, 0.05}, TICK = 0.01;
static double evaluations, seconds;

static void rates(const double *state, double push, double *rate)
{
    double mass = 1, cosine[2], turning[2];
    for (int i = 0; i < 2; i++) {
        double spin = state[3 + 2 * i], sine = sin(state[2 + 2 * i]);
        cosine[i] = cos(state[2 + 2 * i]);
        turning[i] = 2e-6 / (MASS[i] * LENGTH[i]) * spin - 9.8 * sine;
        push += MASS[i] * LENGTH[i] * spin * spin * sine + 0.75 * MASS[i] * cosine[i] * turning[i];
        mass += MASS[i] * (1 - 0.75 * cosine[i] * cosine[i]);
    }
    rate[0] = state[1];
    rate[1] = push / mass;
    for (int i = 0; i < 2; i++) {
        rate[2 + 2 * i] = state[3 + 2 * i];
        rate[3 + 2 * i] = -0.75 / LENGTH[i] * (rate[1] * cosine[i] + turning[i]);
    }
}

static void tick(double *state, double push)
{
    double k[4][6], at[6];
    for (int stage = 0; stage < 4; stage++) {
        for (int i = 0; i < 6; i++)
            at[i] = stage ? state[i] + (stage < 3 ? TICK / 2 : TICK) * k[stage - 1][i] : state[i];
        rates(at, push, k[stage]);
    }
    for (int i = 0; i < 6; i++)
        state[i] += TICK / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
}

static double steps_missing(struct parameters *parameters, struct chromosome *program, struct dataSet *data)
{
    double state[6] = {0, 0, 4.5 * DEGREE, 0, 0, 0};
    int steps = 0;
    resetChromosome(program);
    for (; steps < STEPS; steps++) {
        double seen[3] = {state[0] / 4.8, state[2] / 0.52, state[4] / 0.52};
        executeChromosome(program, seen);
        double push = 10 * fmin(fmax(getChromosomeOutput(program, 0), -1), 1);
        tick(state, push);
        tick(state, push);
        if (!(fabs(state[0]) < 2.4 && fabs(state[2]) < 36 * DEGREE && fabs(state[4]) < 36 * DEGREE))
            break;
    }
    evaluations++;
    if (steps == STEPS || (fmod(evaluations, 64) == 0 && clock() > seconds * CLOCKS_PER_SEC)) {
        printf("{\"solved\": %d, \"evaluations\": %.0f, \"seconds\": %f}\n", steps == STEPS,
               evaluations, (double)clock() / CLOCKS_PER_SEC);
        exit(0);
    }
    return STEPS - steps;
}

int main(int count, char **arguments)
{
    struct parameters *parameters = initialiseParameters(3, atoi(arguments[3]), 1, atoi(arguments[4]));
    seconds = atof(arguments[2]);
    setRandomNumberSeed(1 + atoi(arguments[1]));
    setRecurrentConnectionProbability(parameters, atof(arguments[5]));
    setConnectionWeightRange(parameters, atof(arguments[6]));
    addNodeFunction(parameters, arguments[7]);
    setCustomFitnessFunction(parameters, steps_missing, "poles");
    setUpdateFrequency(parameters, 0);
    runCGP(parameters, NULL, 2000000000);
    return 1;
}
